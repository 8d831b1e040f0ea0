#include "app/gui/open/modelfields.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/open/parallelfiles.h"
#include "app/gui/state/paths.h"
#include "engine/hub/hubcache.h"
#include "widgets/controlnames.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QCompleter>
#include <QLabel>
#include <QLineEdit>

namespace headscope {
namespace {

constexpr std::array startTokenChoices{StartToken::AsTokenizer, StartToken::Add, StartToken::Omit};

QString describe(const ModelPreview& model) {
    QStringList parts{toQString(model.family), toQString(model.task->name)};
    if (model.task->hasLabels || model.task->tags)
        parts << ModelFields::tr("%1 labels").arg(formatCount(std::ssize(model.labels)));
    if (model.maxTokens > 0)
        parts << ModelFields::tr("up to %1 tokens").arg(formatCount(model.maxTokens));
    return parts.join(" · ");
}

QComboBox* languageBox(const char* name, const std::string& code, const QString& placeholder) {
    auto* box = editableBox(name, toQString(code), placeholder);
    auto* completer = new QCompleter(box->model(), box);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    completer->setFilterMode(Qt::MatchContains);
    box->setCompleter(completer);
    return box;
}

} // namespace

ModelFields::ModelFields(const OpenRequest& previous, FieldRows& form, QObject* parent)
    : QObject(parent), m_form(form), m_prefixedModel(previous.prefix.empty() ? "" : previous.model),
      m_inheritedPrefix(previous.model.empty() ? QString() : toQString(previous.prefix)),
      m_path(new PathField("model", QFileDialog::Directory,
                           tr("A checkpoint folder, or a Hub id such as google-t5/t5-small"))),
      m_status(asParagraph(plainLabel())),
      m_prefix(editableBox("prefix", toQString(previous.prefix), tr("Put before each text, exactly as given"))),
      m_languages(new QWidget),
      m_sourceLanguage(languageBox("sourceLanguage", previous.modelOptions.sourceLanguage, tr("Source language"))),
      m_targetLanguage(languageBox("targetLanguage", previous.modelOptions.targetLanguage, tr("Target language"))),
      m_bleuTokenizer(new QComboBox), m_startToken(new QComboBox) {
    m_path->edit()->setText(fromPath(previous.model));
    auto* cached = new QCompleter(toQStrings(HubCache::models()), m_path);
    cached->setCaseSensitivity(Qt::CaseInsensitive);
    cached->setFilterMode(Qt::MatchContains);
    m_path->edit()->setCompleter(cached);
    m_status->setObjectName("modelStatus");
    m_languages->setFocusProxy(m_sourceLanguage);
    auto* languages = rowIn(m_languages);
    languages->addWidget(m_sourceLanguage, 1);
    languages->addWidget(plainLabel(tr("to")));
    languages->addWidget(m_targetLanguage, 1);

    m_bleuTokenizer->setObjectName("bleuTokenizer");
    const std::array<QString, bleuTokenizers.size()> uses{tr("sacreBLEU's default"),
                                                          tr("splits at any script's punctuation"), tr("for Chinese"),
                                                          tr("by character, for Japanese, Thai and the like")};
    m_bleuTokenizer->addItem(tr("Automatic: to suit the references' language"));
    for (std::size_t index = 0; index < uses.size(); ++index) {
        m_bleuTokenizer->addItem(toQString(bleuTokenizerName(bleuTokenizers[index])) + ": " + uses[index]);
        if (bleuTokenizers[index] == previous.bleuTokenizer)
            m_bleuTokenizer->setCurrentIndex(static_cast<int>(index) + 1);
    }

    m_startToken->setObjectName("startToken");
    m_startToken->addItems({QString(), QString(), tr("Do not read it")});
    m_startToken->setCurrentIndex(
        static_cast<int>(std::ranges::find(startTokenChoices, previous.startToken) - startTokenChoices.begin()));

    form.addRow(tr("&Model"), m_path);
    form.addRow(QString(), m_status);
    form.addRow(tr("&Prefix"), m_prefix);
    form.addRow(tr("Lan&guages"), m_languages);
    form.addRow(tr("&BLEU tokeniser"), m_bleuTokenizer);
    form.addRow(tr("&Start token"), m_startToken);
}

void ModelFields::showPreview(const Preview<ModelPreview>& preview, bool hasData) {
    const auto& model = preview.result;
    // The beginning of a listed name is no mistake.
    const bool isRefused =
        !preview.isPending && !preview.refusal.isEmpty() && !m_path->edit()->completer()->popup()->isVisible();
    setTone(m_status, isRefused ? Tone::Bad : model && !preview.isPending ? Tone::Good : Tone::Muted);
    if (preview.isPending)
        m_status->setText(tr("Looking at the model…"));
    else if (model)
        m_status->setText(describe(*model));
    else
        m_status->setText(isRefused ? withControlNames(preview.refusal)
                                    : tr("You can also drop a model folder and data files here."));

    if (model && !preview.isPending) {
        offerPrefixes(toQStrings(model->prefixes));
        for (auto* box : {m_sourceLanguage, m_targetLanguage})
            setChoices(box, toQStrings(model->languages));
    }
    // Until the task is known, whatever holds a value stays in sight.
    const bool translates = model && model->task->hasReferences;
    const bool mayKeepPrefix = !model || isPrefixedModel();
    const bool hasLanguage = !m_sourceLanguage->currentText().isEmpty() || !m_targetLanguage->currentText().isEmpty();
    m_form.setRowVisible(m_prefix, translates || (mayKeepPrefix && !m_prefix->currentText().isEmpty()));
    m_form.setRowVisible(m_languages, model ? !model->languages.empty() : hasLanguage);
    m_form.setRowVisible(m_bleuTokenizer, model ? translates : m_bleuTokenizer->currentIndex() > 0);
    offerStartToken(model);
    if (!hasData && m_startToken->currentIndex() == 0)
        m_form.setRowVisible(m_startToken, false);
}

void ModelFields::offerStartToken(const std::optional<ModelPreview>& model) {
    const auto token = model ? toQString(model->startToken) : tr("it");
    m_startToken->setItemText(0, !model                  ? tr("As its tokenizer does")
                                 : model->addsStartToken ? tr("As its tokenizer does: read %1 first").arg(token)
                                                         : tr("As its tokenizer does: do not read %1").arg(token));
    m_startToken->setItemText(1, tr("Read %1 before each text").arg(token));
    m_form.setRowVisible(m_startToken, model ? !token.isEmpty() : m_startToken->currentIndex() > 0);
}

bool ModelFields::isPrefixedModel() const {
    return toPath(m_path->text()) == m_prefixedModel;
}

void ModelFields::offerPrefixes(const QStringList& prefixes) {
    // One model's task prefix is noise to another.
    const auto prefix = m_prefix->currentText();
    const bool isLeftOver = prefixes.isEmpty() && !isPrefixedModel() && std::exchange(m_inheritedPrefix, {}) == prefix;
    if (isLeftOver || (m_prefix->findText(prefix) >= 0 && !prefixes.contains(prefix)))
        m_prefix->clearEditText();
    m_prefixes = prefixes;
    setChoices(m_prefix, prefixes);
    m_prefix->lineEdit()->setPlaceholderText(prefixes.isEmpty() ? tr("None. A prefix is put before each text as given")
                                                                : tr("This model expects one: pick it from the list"));
}

void ModelFields::suggestPrefix(const DataOptions& data) {
    const auto prefix = data.references.empty()
                            ? QString()
                            : prefixFor(fromPath(data.path), fromPath(data.references.front()), m_prefixes);
    const auto earlier = std::exchange(m_suggestedPrefix, prefix);
    if (prefix != earlier && (m_prefix->currentText().isEmpty() || m_prefix->currentText() == earlier))
        m_prefix->setCurrentIndex(m_prefix->findText(prefix));
}

void ModelFields::fill(OpenRequest& request) const {
    const auto language = [this](const QComboBox* box) {
        return m_languages->isHidden() ? std::string() : box->currentText().trimmed().toStdString();
    };
    request.model = toPath(m_path->text());
    request.prefix = m_prefix->isHidden() ? std::string() : m_prefix->currentText().toStdString();
    request.modelOptions.sourceLanguage = language(m_sourceLanguage);
    request.modelOptions.targetLanguage = language(m_targetLanguage);
    const int tokenizer = m_bleuTokenizer->isHidden() ? 0 : m_bleuTokenizer->currentIndex();
    request.bleuTokenizer = tokenizer > 0 ? std::optional(bleuTokenizers.at(tokenizer - 1)) : std::nullopt;
    request.startToken = startTokenChoices.at(m_startToken->isHidden() ? 0 : m_startToken->currentIndex());
}

} // namespace headscope
