#pragma once

#include "engine/weights/tensorstore.h"

namespace headscope {

/// A folder that holds a model's files. For the Hub, a subclass fills the folder as files are asked for.
class ModelSource {
public:
    /// `name` is how the user knows it.
    ModelSource(std::string name, fs::path folder) : m_name(std::move(name)), m_folder(std::move(folder)) {}
    virtual ~ModelSource() = default;

    const std::string& name() const { return m_name; }
    const fs::path& folder() const { return m_folder; }
    /// Whether the file is in the folder already.
    bool holds(const std::string& file) const;
    /// The weight files that would be read, if all of them are in the folder already.
    std::vector<std::string> heldWeights(TensorStore::Content content) const;

    /// Brings the file into the folder. False if there is none.
    virtual bool fetch(const std::string& file) { return holds(file); }
    /// Of all that could be fetched, as far as that is known.
    virtual std::vector<std::string> fileNames();
    /// As the Hub lists them, with their folders. Empty where it gives no list.
    virtual std::vector<std::string> listedFiles() { return {}; }
    virtual bool isLocal() const { return true; }
    /// Why nothing more can be fetched, as a message for the user. Empty unless a cached copy stands in for the Hub.
    virtual std::string obstacle() const { return {}; }
    /// Whether the obstacle leaves it open that the model has the file.
    virtual bool mayHide(const std::string& /*file*/) const { return false; }

    /// False if there are none, or a shard is missing.
    bool fetchWeights(TensorStore::Content content);
    /// Throws InputError, with what to do, if the only weights are another toolkit's.
    void refuseForeignWeights();

private:
    std::string m_name;
    fs::path m_folder;
};

/// Throws InputError, with what to do, if one of the files is another toolkit's model.
void refuseForeignFiles(const std::string& owner, const std::vector<std::string>& fileNames);

} // namespace headscope
