#include "engine/study/command.h"

#include "engine/core/wording.h"

namespace headscope {
namespace {

std::string shellWord(const std::string& word) {
    const auto isPlain = [](unsigned char letter) {
        return letter < 0x80 &&
               (std::isalnum(letter) != 0 ||
                std::string_view("_./:,%+=@-").find(static_cast<char>(letter)) != std::string_view::npos);
    };
    return !word.empty() && std::ranges::all_of(word, isPlain) ? word : '\'' + replaceAll(word, "'", "'\\''") + '\'';
}

/// Adds those that differ from their defaults.
void addOptions(Texts& words, const Fields& fields, const GivenOptions& defaults, Paths paths) {
    using Kind = Field::Kind;
    for (const auto& field : fields.all()) {
        const auto texts = field.get();
        if (!field.isRequired && !field.isSpeltOut && defaults.contains(field.name) && defaults.at(field.name) == texts)
            continue;
        for (auto text : texts) {
            if (paths == Paths::Bare && text.starts_with('/') &&
                (field.kind == Kind::Input || field.kind == Kind::Folder))
                text = bareModelName(text);
            if (field.kind == Kind::Flag)
                words.push_back(field.name);
            else if (text.starts_with('-'))
                words.push_back(field.name + '=' + text);
            else
                words.insert(words.end(), {field.name, text});
        }
    }
}

void addInputs(Texts& words, Inputs inputs, const Needs& needs, Paths paths) {
    Inputs usual;
    // These are the machine's.
    inputs.open.device = usual.open.device;
    inputs.open.cacheBytes.reset();
    if (!inputs.open.data.windows1252Files.empty())
        inputs.open.data.encoding = "windows-1252";
    Fields own, defaults;
    inputs.declare(own, needs);
    usual.declare(defaults, needs);
    addOptions(words, own, defaults.values(), paths);
}

void takeAblation(Inputs& inputs, const Analysis& analysis, const Study& study, Texts& remarks) {
    const auto& ablation = analysis.subject.mask.ablation();
    inputs.ablation.kind = ablation.kind;
    const auto* reference = study.referenceOf(ablation);
    if (!reference)
        return;
    inputs.ablation.examples = ablation.examples;
    if (reference->set == analysis.subject.set && analysis.kind().needs.data != Needs::Use::None)
        return;
    inputs.reference.path = reference->file;
    if (reference->set)
        inputs.reference.references = infoOf(reference->set).request.data.references;
    remarks.emplace_back("The reference file is read whole, with the options of --data.");
}

Texts remarksOn(const Subject& subject, const Inputs& inputs) {
    Texts remarks;
    if (subject.mask.weights())
        remarks.push_back(concat("The window's weights are ", weightsName(subject.mask),
                                 ", and --off keeps the original ones. For the same figures, export the mask and give "
                                 "that folder as --model."));
    if (subject.leftOut > 0)
        remarks.emplace_back("This measures every example. The window leaves out those that made the model.");
    const auto sharedOf = [](const DataOptions& options) {
        return std::tie(options.pairColumn, options.labels, options.header, options.encoding, options.ignoresAnswers);
    };
    if (!inputs.second.data.path.empty() && sharedOf(inputs.second.data) != sharedOf(inputs.open.data))
        remarks.emplace_back("--eval-data is read with the labels, header and encoding of --data, which are not those "
                             "that the window has for it.");
    return remarks;
}

} // namespace

std::string commandOf(const Analysis& analysis, const Study& study, Paths paths) {
    if (analysis.command().empty())
        return {};
    auto inputs = analysis.inputs();
    auto remarks = remarksOn(analysis.subject, inputs);
    takeAblation(inputs, analysis, study, remarks);
    Texts words{"headscope-cli", std::string(analysis.command())};
    addInputs(words, inputs, analysis.kind().needs, paths);
    addOptions(words, analysis.clone()->boundFields(), analysis.unasked()->boundFields().values(), paths);
    std::string text;
    // A line break in a file's name would end the comment.
    for (const auto& remark : remarks)
        text += "# " + oneLine(remark) + '\n';
    std::ranges::transform(words, words.begin(), shellWord);
    return text + join(words, " ");
}

Texts openingOptions(const OpenRequest& request) {
    Texts words;
    addInputs(words, {request}, {.data = Needs::Use::Optional}, Paths::Whole);
    return words;
}

} // namespace headscope
