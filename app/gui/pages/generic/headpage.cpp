#include "app/gui/pages/generic/headpage.h"

#include "engine/analyses/headpage/headpage.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QPlainTextEdit>

namespace headscope {

HeadPage::HeadPage(Desk& desk, QWidget* parent)
    : AnalysisPage(desk, std::make_shared<HeadPageAnalysis>(), parent), m_note(new QPlainTextEdit) {
    m_note->setObjectName("headNote");
    m_note->setAccessibleName(tr("Your note on this head"));
    m_note->setTabChangesFocus(true);
    m_note->setFixedHeight(2 * fontMetrics().lineSpacing() + spacing::wide);
    addControl(m_note);
    connect(m_note, &QPlainTextEdit::textChanged, this, [this, &desk] {
        if (m_head)
            desk.document.setNote(*m_head, m_note->toPlainText().toStdString());
    });
    connect(&desk.document, &Document::leaving, this, [this] { m_head.reset(); });
}

void HeadPage::showEvent(QShowEvent* event) {
    AnalysisPage::showEvent(event);
    if (const auto* info = desk().document.info();
        info && !m_head && info->layout.contains(desk().focus.currentHead())) {
        HeadPageAnalysis page;
        page.subject = desk().document.subject();
        page.heads = {desk().focus.currentHead()};
        showOptionsOf(page);
    }
}

void HeadPage::refresh() {
    AnalysisPage::refresh();
    const auto* page = static_cast<const HeadPageAnalysis*>(lastQuestion());
    m_head = page ? std::optional(page->head()) : std::nullopt;
    const auto note = m_head && study().notes.contains(*m_head) ? toQString(study().notes.at(*m_head)) : QString();
    if (const QSignalBlocker notTheUser(m_note); note != m_note->toPlainText())
        m_note->setPlainText(note);
    m_note->setEnabled(m_head.has_value());
    m_note->setPlaceholderText(
        m_head ? tr("Your note on %1, which the study and the report keep").arg(toQString(m_head->name())) : QString());
}

} // namespace headscope
