#pragma once

#include "app/gui/controls/lazyview.h"

class QTreeWidget;

namespace headscope {

/// Each edit of the mask by its name, with what it cost. A click returns to it.
class HistoryList : public LazyView {
    Q_OBJECT

public:
    explicit HistoryList(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh() override;
    void showEdit(int edit);

    QTreeWidget* m_list;
};

} // namespace headscope
