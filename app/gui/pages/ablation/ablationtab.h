#pragma once

#include <QWidget>

namespace headscope {

struct Desk;

/// The ablation sweep and all but one, under the controls that they share.
class AblationTab : public QWidget {
    Q_OBJECT

public:
    AblationTab(Desk& desk, QWidget* parent = nullptr);
};

} // namespace headscope
