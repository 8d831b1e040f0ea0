#pragma once

#include "app/gui/controls/lazyview.h"

class QLabel;
class QPushButton;

namespace headscope {

class TextTable;

/// What each head that is off does to the current example.
class BlamePanel : public LazyView {
    Q_OBJECT

public:
    explicit BlamePanel(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh() override;
    QString describe() const;

    QLabel* m_finding;
    TextTable* m_table;
    QPushButton* m_attention;
};

} // namespace headscope
