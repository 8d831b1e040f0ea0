#pragma once

#include "app/gui/pages/examples/markedtext.h"

#include <QTextEdit>

namespace headscope {

/// One row's texts, whole and selectable.
class SentenceDetail : public QTextEdit {
    Q_OBJECT

public:
    explicit SentenceDetail(QWidget* parent = nullptr);

    /// Leaves the scroll position and the selection alone if the texts are the same.
    void showRow(const SentenceTable& table, int example);

protected:
    bool event(QEvent* event) override;

private:
    /// Each with its title.
    std::vector<std::pair<QString, MarkedText>> m_sections;
};

} // namespace headscope
