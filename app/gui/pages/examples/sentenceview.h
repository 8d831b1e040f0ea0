#pragma once

#include <QTableView>

namespace headscope {

class SentenceModel;

/// Keeps the user's place and pick while the model's rows arrive and move.
class SentenceView : public QTableView {
    Q_OBJECT

public:
    explicit SentenceView(SentenceModel& model, QWidget* parent = nullptr);

    /// Selects the example whenever it is listed, without a signal and without scrolling.
    void setCurrentExample(int example);

signals:
    void examplePicked(int example);
    void exampleOpened(int example);

protected:
    void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Anchor {
        int example = 0;
        int rowsFromTop = 0;
    };

    void showColumns();
    void fitColumns();
    /// Zero for a column of long texts, which share what is left.
    int fixedWidthOf(int column) const;
    void rememberPlace();
    void restorePlace();
    void selectCurrentExample();

    SentenceModel& m_model;
    int m_current = 0;
    std::optional<Anchor> m_anchor;
    bool m_isFollowing = false;
    /// Once the user has dragged a border, the widths are theirs until the columns change.
    bool m_keepsWidths = false;
    bool m_isFitting = false;
};

} // namespace headscope
