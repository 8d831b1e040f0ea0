#include "engine/hub/checkpoint.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/hub/embedderfiles.h"
#include "engine/hub/hub.h"
#include "engine/hub/manifestname.h"
#include "engine/io/bytereader.h"
#include "engine/io/config.h"

#include <algorithm>

namespace headscope {
namespace {

using Content = TensorStore::Content;
using Source = std::shared_ptr<ModelSource>;

constexpr auto configName = "config.json";
constexpr auto adapterConfigName = "adapter_config.json";
constexpr std::string_view generationConfigName = "generation_config.json";
constexpr std::string_view trainerPrefix = "checkpoint-";
constexpr auto whatToGive = "Give a checkpoint folder or a Hub id such as google-t5/t5-small.";
constexpr std::array vocabularyNames{
    "tokenizer.json",          "vocab.txt", "vocab.json", "spiece.model", "source.spm", "tokenizer.model",
    "sentencepiece.bpe.model", "spm.model"};

bool isFolder(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_directory(path, unreadable);
}

Source openFolder(const fs::path& folder) {
    return std::make_shared<ModelSource>(folder.string(), fs::canonical(folder));
}

/// A file stands for its folder only if opening the folder would read it.
Source openFolderOf(const fs::path& file) {
    auto source = openFolder(fs::absolute(file).parent_path());
    const auto name = file.filename().string();
    const auto isAmong = [&name](const auto& names) { return std::ranges::find(names, name) != names.end(); };
    if (name == configName || name == adapterConfigName || name == manifestFileName || isAmong(companionFileNames) ||
        isAmong(source->heldWeights(Content::Model)) || isAmong(source->heldWeights(Content::Adapter)))
        return source;
    refuseForeignFiles(file.string(), {name});
    throw InputError(file.string(), " is a file. Choose the checkpoint's folder, which holds config.json.");
}

/// A cached copy may lack what the Hub has, and then that is the cause to name.
template <typename... Parts>
[[noreturn]] void reportLack(const ModelSource& source, std::string_view what, const Parts&... otherwise) {
    if (const auto obstacle = source.obstacle(); !obstacle.empty())
        throw InputError(obstacle, " The cache lacks its ", what, ".");
    throw InputError(source.name(), otherwise...);
}

[[noreturn]] void reportNoConfig(ModelSource& source) {
    source.refuseForeignWeights();
    std::optional<int> latestStep;
    for (const auto& name : source.fileNames())
        if (name.starts_with(trainerPrefix))
            latestStep = std::max(latestStep, parseInteger(split(name.substr(trainerPrefix.size()), '/').front()));
    if (latestStep)
        throw InputError(source.name(), " holds a Trainer's checkpoints, but no model of its own. ",
                         source.isLocal() ? "Open" : "Download and open", " one of them; the latest is ",
                         (fs::path(source.name()) / concat(trainerPrefix, *latestStep)).string(), ".");
    reportLack(source, configName, " has no config.json. Choose the folder that save_pretrained() wrote.");
}

void requireWeights(ModelSource& source, Content content) {
    // TensorStore names the very file that a folder lacks.
    if (!source.isLocal() && !source.fetchWeights(content))
        reportLack(source, "weights", " has no complete weights on the Hub. Headscope looked for ",
                   join(TensorStore::entryNames(source.folder(), content), ", "), ".");
}

bool fetchTokenizer(ModelSource& source) {
    for (const char* name : companionFileNames)
        if (name != generationConfigName)
            source.fetch(name);
    if (source.holds("chat_template.jinja"))
        for (const auto& name : source.fileNames())
            if (const fs::path file = name; file.parent_path() == chatTemplatesFolder && file.extension() == ".jinja")
                source.fetch(name);
    // Opening one refuses a Git LFS pointer. Beside tokenizer.json they are seldom read.
    for (const char* name : vocabularyNames)
        if (source.holds(name) && !source.holds("tokenizer.json"))
            const ByteReader vocabulary(source.folder() / name);
    return std::ranges::any_of(vocabularyNames, [&source](const char* name) { return source.holds(name); });
}

class Locator {
public:
    Locator(const CheckpointRequest& request, Hub& hub) : m_request(request), m_options(request.options), m_hub(hub) {}

    Checkpoint locate() {
        const auto own = open(m_request.model, m_options.revision);
        if (own->isLocal() && !m_options.revision.empty())
            throw InputError(own->name(),
                             " is a folder, and only a model on the Hub has revisions. Leave out --revision.");
        const bool isAdapter = own->fetch(adapterConfigName);
        const auto model = isAdapter ? openBase(own) : own;
        requireConfig(*model);
        if (!isAdapter && !m_options.base.empty())
            throw InputError(own->name(), " is not an adapter: it has no adapter_config.json. Leave out --base.");

        Checkpoint checkpoint{.folder = model->folder(), .adapter = isAdapter ? own->folder() : fs::path()};
        for (const auto& source : {own, model})
            fetchEmbedderFiles(*source);
        try {
            m_request.vetConfig(checkpoint);
        } catch (const InputError& error) {
            if (!isAdapter)
                throw;
            throw InputError(error.what(), " This is the base model of the adapter ", own->name(),
                             "; --base names another.");
        }
        for (const auto& source : {own, model})
            source->fetch(std::string(generationConfigName));
        checkpoint.tokenizer = findTokenizer(own, model);
        if (isAdapter)
            requireWeights(*own, Content::Adapter);
        if (m_request.needsWeights && !model->obstacle().empty())
            requireWeights(*model, Content::Model);
        checkpoint.notes = m_hub.notes();
        if (m_options.tokenizer.empty() && checkpoint.tokenizer != own->folder() && own->mayHide("tokenizer.json"))
            checkpoint.notes.push_back(concat("The cache does not show whether ", own->name(),
                                              " has a tokenizer of its own, so its base model's is used."));
        m_request.vet(checkpoint);
        if (m_request.needsWeights)
            requireWeights(*model, Content::Model);
        m_hub.recordRevisions();
        return checkpoint;
    }

private:
    Source open(const std::string& name, const std::string& revision) {
        std::error_code unreadable;
        if (isFolder(name))
            return openFolder(name);
        if (fs::exists(name, unreadable))
            return openFolderOf(name);
        if (name.starts_with("https://") || name.starts_with("http://"))
            throw InputError("A web address names no model. ", whatToGive);
        if (!isHubId(name))
            throw InputError("There is no folder ", name, ". ", whatToGive);
        return m_hub.open(name, revision);
    }

    void requireConfig(ModelSource& model) const {
        if (!model.fetch(configName))
            reportNoConfig(model);
        // CTranslate2 has a config.json of its own, which names no model type.
        if (m_request.needsWeights || !Config::read(model.folder() / configName)["model_type"])
            model.refuseForeignWeights();
        model.fetch(manifestFileName);
    }

    Source openBase(const Source& adapter) {
        // As in Transformers, a whole model beside the adapter is its base in a folder, but not on the Hub.
        if (m_options.base.empty() && adapter->isLocal() && adapter->holds(configName) &&
            !adapter->heldWeights(Content::Model).empty())
            return adapter;
        auto name = m_options.base;
        std::string revision;
        if (name.empty()) {
            const auto config = Config::read(adapter->folder() / adapterConfigName);
            name = config["base_model_name_or_path"].text("");
            revision = config["revision"].text("");
            if (name.empty())
                throw InputError(adapter->name(), " is an adapter that names no base model. Give one with --base.");
            if (!isFolder(name) && isFolder(adapter->folder() / name))
                name = (adapter->folder() / name).string();
        }
        try {
            auto base = open(name, revision);
            if (base->folder() != adapter->folder() && base->fetch(adapterConfigName))
                throw InputError(name, " is itself an adapter.");
            requireConfig(*base);
            return base;
        } catch (const InputError& error) {
            throw InputError("The base model of the adapter ", adapter->name(), " cannot be opened. ", error.what(),
                             " Name the base model with --base.");
        }
    }

    fs::path findTokenizer(const Source& own, const Source& model) {
        if (!m_options.tokenizer.empty()) {
            const auto named = open(m_options.tokenizer, m_options.tokenizer == own->name() ? m_options.revision : "");
            if (!fetchTokenizer(*named))
                reportLack(*named, "tokenizer", " has no tokenizer files. Give --tokenizer a folder or a Hub id ",
                           "with tokenizer.json, vocab.txt, vocab.json or a SentencePiece model.");
            return named->folder();
        }
        for (const auto& source : {own, model}) {
            if (fetchTokenizer(*source))
                return source->folder();
            auto parent = source->folder().parent_path();
            if (source->folder().filename().string().starts_with(trainerPrefix) && fetchTokenizer(*openFolder(parent)))
                return parent;
        }
        reportLack(*model, "tokenizer; name another with --tokenizer",
                   " has no tokenizer files. Name the folder or the Hub id that has them with --tokenizer.");
    }

    const CheckpointRequest& m_request;
    const ModelOptions& m_options;
    Hub& m_hub;
};

} // namespace

std::vector<fs::path> companionFiles(const Checkpoint& checkpoint) {
    const bool adapterGenerates = !checkpoint.adapter.empty() && fs::exists(checkpoint.adapter / generationConfigName);
    const auto& generationFolder = adapterGenerates ? checkpoint.adapter : checkpoint.folder;
    std::vector<fs::path> files;
    for (const char* name : companionFileNames)
        if (auto file = (name == generationConfigName ? generationFolder : checkpoint.tokenizer) / name;
            fs::exists(file))
            files.push_back(std::move(file));
    return files;
}

std::vector<fs::path> checkpointFiles(const Checkpoint& checkpoint) {
    auto files = companionFiles(checkpoint);
    const auto add = [&files](const fs::path& folder, const char* config, Content content) {
        files.push_back(folder / config);
        const TensorStore weights(folder, content);
        for (const auto& name : weights.fileNames())
            files.push_back(folder / name);
    };
    add(checkpoint.folder, configName, Content::Model);
    if (auto manifest = checkpoint.folder / manifestFileName; fs::exists(manifest))
        files.push_back(std::move(manifest));
    if (!checkpoint.adapter.empty())
        add(checkpoint.adapter, adapterConfigName, Content::Adapter);
    const auto embedder = modulesFolder(checkpoint);
    for (const auto& name : embedderFiles(embedder))
        files.push_back(embedder / name);
    return files;
}

Checkpoint locateCheckpoint(const CheckpointRequest& request) {
    if (request.model.empty())
        throw InputError("No model is named. ", whatToGive);
    Hub hub(request);
    for (;;) {
        try {
            return Locator(request, hub).locate();
        } catch (const Hub::FellBackOnCache&) {
            continue;
        } catch (const fs::filesystem_error& error) {
            throw InputError("Cannot read ", error.path1().string(), ": ", error.code().message(), ".");
        }
    }
}

} // namespace headscope
