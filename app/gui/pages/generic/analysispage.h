#pragma once

#include "app/gui/controls/lazyview.h"

class QBoxLayout;
class QTabBar;

namespace headscope {

class FieldForm;
class RunBox;
class ViewPane;
struct Figure;

/// The page of an analysis that has none of its own: its options, Run, and the views and words of its result.
class AnalysisPage : public LazyView {
    Q_OBJECT

public:
    AnalysisPage(Desk& desk, std::shared_ptr<const Analysis> unasked, QWidget* parent = nullptr);

protected:
    void refresh() override;
    /// Under the form.
    void addControl(QWidget* control);
    void showOptionsOf(const Analysis& question);
    /// What refresh() last found. Null if the form asks nothing that can be answered.
    const Analysis* lastQuestion() const { return m_question.get(); }

private:
    /// On the first set, under the mask, in the window's metric. Throws InputError.
    std::shared_ptr<Analysis> question() const;
    /// The question's answer, or else the latest of its kind, or null. So is `question` if there can be none.
    const Analysis* shownFor(const Analysis* question) const;
    /// Why it is not final or not current.
    QStringList doubtsAbout(const Analysis& shown, const Analysis* question) const;
    void run();
    void showTabs(const QStringList& titles);
    void showViews(const Analysis* shown);
    Figure figure(std::size_t view);

    std::shared_ptr<const Analysis> m_unasked;
    FieldForm* m_form;
    RunBox* m_box;
    QBoxLayout* m_controls = nullptr;
    QTabBar* m_tabs;
    QBoxLayout* m_views;
    /// That of a question from another page, until the mask changes.
    std::optional<HeadMask> m_posedMask;
    std::vector<ViewPane*> m_panes;
    /// The views that can be saved, by index and title.
    std::vector<std::pair<int, QString>> m_figures;
    std::shared_ptr<const Analysis> m_question;
};

} // namespace headscope
