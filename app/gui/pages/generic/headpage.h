#pragma once

#include "app/gui/pages/generic/analysispage.h"

class QPlainTextEdit;

namespace headscope {

/// One head's page, with the user's note on it.
class HeadPage : public AnalysisPage {
    Q_OBJECT

public:
    explicit HeadPage(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh() override;
    void showEvent(QShowEvent* event) override;

    QPlainTextEdit* m_note;
    /// The one that the form names.
    std::optional<HeadId> m_head;
};

} // namespace headscope
