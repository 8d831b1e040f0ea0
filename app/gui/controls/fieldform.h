#pragma once

#include "engine/study/analysis.h"

#include <QWidget>

namespace headscope {

/// A row with an editor for each option of an analysis that has a title. Editors are named as their options are.
class FieldForm : public QWidget {
    Q_OBJECT

public:
    explicit FieldForm(const Analysis& unasked, QWidget* parent = nullptr);

    /// Throws InputError.
    void fill(Analysis& question) const;
    /// Hides the options that are not for this model.
    void suit(const WorkspaceInfo& info);
    void showOptionsOf(const Analysis& result);
    void setText(const std::string& option, const QString& text) { m_editors.at(option).setText(text); }

signals:
    void changed();
    /// Enter was pressed in a text.
    void submitted();

private:
    /// An empty text leaves the option unset.
    struct Editor {
        QWidget* widget;
        std::function<QString()> text;
        std::function<void(const QString&)> setText;
    };

    Editor editorFor(const Field& field);

    std::map<std::string, Editor> m_editors;
    /// As Field::isOnlyShownIfSet, with their titles.
    std::map<std::string, QWidget*> m_rare;
    /// With their titles, and as Field::suits.
    std::map<std::string, std::pair<QWidget*, std::function<bool(const WorkspaceInfo&)>>> m_conditional;
};

} // namespace headscope
