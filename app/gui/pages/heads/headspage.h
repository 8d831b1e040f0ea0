#pragma once

#include "app/gui/controls/lazyview.h"

namespace headscope {

class HeadList;
class HeatmapSection;
class PageHeader;

/// Which heads matter: the heatmaps beside the ranked list, and the button that measures every head.
class HeadsPage : public LazyView {
    Q_OBJECT

public:
    explicit HeadsPage(Desk& desk, QWidget* parent = nullptr);

    HeatmapSection* heatmaps() const { return m_heatmaps; }

private:
    void measureOrStop();
    void refresh() override;
    void showFinding();
    void showButton();

    PageHeader* m_header;
    HeatmapSection* m_heatmaps = nullptr;
    HeadList* m_list;
};

} // namespace headscope
