#include "engine/hub/modelsource.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <array>
#include <fnmatch.h>

namespace headscope {
namespace {

struct ForeignWeights {
    std::string_view patterns; ///< Of file names, separated by spaces.
    std::string_view name;
    std::string_view remedy;
};

constexpr std::string_view openTheOriginal = "Open the Transformers checkpoint from which it was made";

// A folder may hold several; the first that matches is named.
constexpr std::array<ForeignWeights, 8> foreignWeights{
    {{"*.gguf", "a GGUF model", openTheOriginal},
     {"*.npz *.npz.decoder.yml decoder.yml", "a native Marian model",
      "Open its Transformers port (Helsinki-NLP/opus-mt-... on the Hub), or convert it with Transformers' "
      "convert_marian_to_pytorch.py"},
     {"dict.*.txt dict.txt checkpoint_best.pt checkpoint_last.pt", "a fairseq model",
      "Open its Transformers port, or convert it with Transformers' script for its family"},
     {"model.bin", "a CTranslate2 model", openTheOriginal},
     {"tf_model*.h5 saved_model.pb *.ckpt.index", "a TensorFlow model",
      "Load it in Transformers 4 with from_tf=True, and call save_pretrained()"},
     {"flax_model*.msgpack", "a Flax model",
      "Load it in Transformers 4 with from_flax=True, and call save_pretrained()"},
     {"*.onnx", "an ONNX model", openTheOriginal},
     {"model.pt model[0-9].pt", "a fairseq model or a bare PyTorch file",
      "Open its Transformers port, or load the weights into a Transformers model and call save_pretrained()"}}};

/// The first layout of weights whose entry `has` finds; nothing if it misses a shard.
template <typename Has>
std::vector<std::string> findWeights(const fs::path& folder, TensorStore::Content content, Has has) {
    for (const auto& entry : TensorStore::entryNames(folder, content)) {
        if (!has(entry))
            continue;
        auto files = entry.ends_with(".json") ? TensorStore::shardNames(folder / entry) : std::vector<std::string>();
        if (!std::ranges::all_of(files, has))
            break;
        files.push_back(entry);
        return files;
    }
    return {};
}

} // namespace

bool ModelSource::holds(const std::string& file) const {
    std::error_code unreadable;
    return fs::exists(m_folder / file, unreadable);
}

std::vector<std::string> ModelSource::heldWeights(TensorStore::Content content) const {
    return findWeights(m_folder, content, [this](const std::string& file) { return holds(file); });
}

bool ModelSource::fetchWeights(TensorStore::Content content) {
    return !findWeights(m_folder, content, [this](const std::string& file) { return fetch(file); }).empty();
}

std::vector<std::string> ModelSource::fileNames() {
    std::vector<std::string> names;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(m_folder, unreadable)) {
        names.push_back(entry.path().filename().string());
        if (names.back() == "onnx")
            for (const auto& inner : fs::directory_iterator(entry, unreadable))
                names.push_back("onnx/" + inner.path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

void ModelSource::refuseForeignWeights() {
    const auto entries = TensorStore::entryNames(m_folder, TensorStore::Content::Model);
    if (std::ranges::any_of(entries, [this](const std::string& file) { return holds(file); }))
        return;
    if (const auto names = fileNames(); std::ranges::find_first_of(names, entries) == names.end())
        refuseForeignFiles(m_name, names);
}

void refuseForeignFiles(const std::string& owner, const std::vector<std::string>& fileNames) {
    for (const auto& format : foreignWeights)
        for (const auto& pattern : split(format.patterns, ' '))
            for (const auto& file : fileNames)
                if (::fnmatch(pattern.c_str(), asciiLower(file).c_str(), 0) == 0)
                    throw InputError(owner, " is ", format.name, " (", excerpt(file),
                                     "), which Headscope does not read. ", format.remedy, ".");
}

} // namespace headscope
