#include "app/gui/state/replay.h"

#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/secondset.h"
#include "engine/core/strings.h"
#include "widgets/look.h"

#include <QLocale>
#include <QRegularExpression>

namespace headscope {
namespace {

QString quoted(QString word) {
    static const QRegularExpression plain(R"(\A[A-Za-z0-9_./:,%+=@-]+\z)");
    return plain.match(word).hasMatch() ? word : '\'' + word.replace('\'', "'\\''") + '\'';
}

QString sourceOf(const std::string& folderOrId) {
    return QFileInfo(fromPath(folderOrId)).isDir() ? wholePath(folderOrId) : toQString(folderOrId);
}

QString countOf(std::int64_t count) {
    return count > 0 ? QString::number(count) : QString();
}

void append(QStringList& words, const QString& option, const QString& value) {
    if (value.startsWith('-'))
        words << option + '=' + value;
    else if (!value.isEmpty())
        words << option << value;
}

} // namespace

QString wholePath(const std::filesystem::path& path) {
    return path.empty() ? QString() : QDir(fromPath(path)).absolutePath();
}

QStringList modelOptions(const OpenRequest& request) {
    const auto& options = request.modelOptions;
    const auto start = request.startToken;
    QStringList words;
    for (const auto& [option, value] : std::initializer_list<std::pair<const char*, QString>>{
             {"--model", sourceOf(request.model)},
             {"--revision", toQString(options.revision)},
             {"--tokenizer", sourceOf(options.tokenizer)},
             {"--base", sourceOf(options.base)},
             {"--source-lang", toQString(options.sourceLanguage)},
             {"--target-lang", toQString(options.targetLanguage)},
             {"--prefix", toQString(request.prefix)},
             {"--max-length", countOf(request.maxLength)},
             {"--start-token", start == StartToken::AsTokenizer ? ""
                               : start == StartToken::Add       ? "yes"
                                                                : "no"},
             {"--seed", request.seed > 0 ? QString::number(request.seed) : ""},
             {"--precision", request.precision ? toQString(precisionName(*request.precision)) : ""}})
        append(words, option, value);
    return words;
}

OpenRequest requestToRepeat(const WorkspaceInfo& info) {
    auto request = info.request;
    request.precision = info.precision;
    if (info.device == "cpu" && info.precision == Precision::Fp32)
        request.precision.reset();
    return request;
}

QStringList openingOptions(const OpenRequest& request) {
    const auto& data = request.data;
    auto words = modelOptions(request);
    append(words, "--data", wholePath(data.path));
    for (const auto& path : data.references)
        append(words, "--ref", wholePath(path));
    for (const auto& [option, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"--text-column", data.textColumn},
             {"--pair-column", data.pairColumn},
             {"--label-column", data.labelColumn},
             {"--right-column", data.rightColumn},
             {"--wrong-column", data.wrongColumn},
             {"--corrupted-column", data.corruptedColumn},
             {"--labels", join(data.labels, ",")},
             {"--header", data.header == HeaderRow::Detect    ? ""
                          : data.header == HeaderRow::Present ? "yes"
                                                              : "no"},
             {"--encoding", data.windows1252Files.empty() ? data.encoding : "windows-1252"},
             {"--tokenize", std::string(request.bleuTokenizer ? bleuTokenizerName(*request.bleuTokenizer) : "")}})
        append(words, option, toQString(value));
    append(words, "--limit", countOf(data.limit));
    return data.ignoresAnswers ? words << "--no-labels" : words;
}

Replay::Replay(const QString& command, const QStringList& options)
    : m_words(QStringList{"headscope-cli", command} + options) {}

Replay& Replay::add(const QString& option, const QString& value) {
    append(m_words, option, value);
    return *this;
}

Replay& Replay::count(const QString& option, std::int64_t count) {
    return add(option, countOf(count));
}

Replay& Replay::number(const QString& option, double number) {
    return add(option, QString::number(number, 'g', QLocale::FloatingPointShortest));
}

Replay& Replay::flag(const QString& option, bool isSet) {
    if (isSet)
        m_words << option;
    return *this;
}

Replay& Replay::heads(const QString& option, const std::set<HeadId>& heads, const HeadLayout& layout) {
    HeadMask mask;
    for (const auto head : heads)
        mask.setOff(head);
    return add(option, toQString(mask.spelling(layout)));
}

Replay& Replay::mask(const HeadMask& mask, const WorkspaceHandle& set, const Workbench& workbench) {
    heads("--off", mask.offHeads(), workbench.info()->layout);
    if (mask.weights())
        m_comments << QObject::tr("The window's weights are %1, and --off keeps the original ones. For the same "
                                  "figures, export the mask and give that folder as --model.")
                          .arg(toQString(mask.weights()->description));
    const auto& ablation = mask.ablation();
    if (ablation.kind != AblationKind::Zero)
        add("--ablation", toQString(ablationName(ablation.kind)));
    if (!needsReference(ablation.kind))
        return *this;
    count("--reference-size", ablation.examples);
    const auto source = workbench.ablationChoice().sourceOf(ablation);
    if (set && source == set)
        return *this;
    add("--reference-data", wholePath(workbench.ablationChoice().fileOf(ablation)));
    if (source)
        for (const auto& path : infoOf(source).request.data.references)
            add("--reference-ref", wholePath(path));
    m_comments << QObject::tr("The reference file is read whole, with the options of --data.");
    return *this;
}

Replay& Replay::metrics(const QString& option, const std::vector<Metric>& metrics) {
    QStringList names;
    for (const auto metric : metrics)
        names << toQString(metricName(metric));
    return add(option, names.join(','));
}

Replay& Replay::decoding(const DecodingOptions& decoding) {
    const DecodingOptions usual;
    return count("--beam", decoding.beam == usual.beam ? 0 : decoding.beam)
        .count("--max-new-tokens", decoding.maxNewTokens == usual.maxNewTokens ? 0 : decoding.maxNewTokens);
}

Replay& Replay::secondSet(const OpenRequest& first, const DataRequest& second) {
    const auto& data = second.data;
    add("--eval-data", wholePath(data.path)).count("--eval-limit", data.limit);
    for (const auto& path : data.references)
        add("--eval-ref", wholePath(path));
    if (second.prefix != first.prefix)
        m_words << "--eval-prefix" << toQString(second.prefix);
    add("--eval-text-column", toQString(data.textColumn)).add("--eval-label-column", toQString(data.labelColumn));
    add("--eval-source-lang", toQString(second.sourceLanguage));
    add("--eval-target-lang", toQString(second.targetLanguage));
    const auto sharedOf = [](const DataOptions& options) {
        return std::tie(options.pairColumn, options.labels, options.header, options.encoding, options.ignoresAnswers);
    };
    if (sharedOf(data) != sharedOf(first.data))
        m_comments << QObject::tr("--eval-data is read with the labels, header and encoding of --data, which are not "
                                  "those that the window has for it.");
    return *this;
}

QString Replay::text() const {
    QStringList lines;
    // A line break in a file's name would end the comment.
    for (const auto& comment : m_comments)
        lines << "# " + comment.simplified();
    auto words = m_words;
    std::ranges::transform(words, words.begin(), quoted);
    return (lines << words.join(' ')).join('\n');
}

} // namespace headscope
