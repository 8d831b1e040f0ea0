#pragma once

#include "app/gui/state/previewer.h"

class QComboBox;
class QLabel;

namespace headscope {

class FieldRows;
class PathField;

/// The Open dialog's rows on the model: its name, what it turns out to be, and the choices that only some models have.
class ModelFields : public QObject {
    Q_OBJECT

public:
    ModelFields(const OpenRequest& previous, FieldRows& form, QObject* parent);

    PathField* path() const { return m_path; }
    void showPreview(const Preview<ModelPreview>& preview, bool hasData);
    /// Fills an empty prefix with the one for the languages in the files' names, once for each pair.
    void suggestPrefix(const DataOptions& data);
    /// A hidden row counts as empty.
    void fill(OpenRequest& request) const;

private:
    void offerPrefixes(const QStringList& prefixes);
    void offerStartToken(const std::optional<ModelPreview>& model);
    bool isPrefixedModel() const;

    FieldRows& m_form;
    /// The model that came with a prefix, if any. Whatever its task, it keeps the row.
    std::string m_prefixedModel;
    /// That prefix, until another model turns out to take none.
    QString m_inheritedPrefix;
    QStringList m_prefixes;
    QString m_suggestedPrefix;
    PathField* m_path;
    QLabel* m_status;
    QComboBox* m_prefix;
    QWidget* m_languages;
    QComboBox* m_sourceLanguage;
    QComboBox* m_targetLanguage;
    QComboBox* m_bleuTokenizer;
    QComboBox* m_startToken;
};

} // namespace headscope
