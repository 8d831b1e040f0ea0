#include "app/gui/pages/roles/rolebars.h"

#include "widgets/look.h"

#include <QKeyEvent>
#include <QPainter>

namespace headscope {
namespace {

constexpr int tallestRow = 22;
constexpr int lowestRow = 11;
/// The key and the axis.
constexpr int extraRows = 2;
constexpr double gap = 6;
constexpr int leftAligned = int{Qt::AlignLeft} | Qt::AlignVCenter | Qt::TextDontClip;
constexpr int rightAligned = int{Qt::AlignRight} | Qt::AlignVCenter | Qt::TextDontClip;

double rowHeight(double height, std::size_t tests) {
    return std::min<double>(tallestRow, height / static_cast<double>(tests + extraRows));
}

QStringList labelsOf(const std::vector<RoleScore>& tests) {
    QStringList labels;
    const bool namesHeads = std::ranges::count(tests, tests.front().head, &RoleScore::head) < std::ssize(tests);
    for (const auto& test : tests)
        labels << (namesHeads ? toQString(test.head.name()) + "  " + testTitle(test) : testTitle(test));
    return labels;
}

void drawBaseline(QPainter& painter, QPointF centre, double row, const QPalette& palette) {
    painter.setPen({colourOf(Tone::Plain, palette), 1});
    painter.setBrush(palette.color(QPalette::Window));
    painter.drawEllipse(centre, 0.2 * row, 0.2 * row);
}

void drawThreshold(QPainter& painter, QPointF centre, double row, const QPalette& palette) {
    painter.setPen({colourOf(Tone::Plain, palette), 1.5});
    painter.drawLine(centre - QPointF(0, 0.38 * row), centre + QPointF(0, 0.38 * row));
}

void drawKey(QPainter& painter, QRectF area, const QPalette& palette) {
    for (const auto& [drawMark, text] : {std::pair{&drawBaseline, RoleBars::tr("baseline or chance")},
                                         std::pair{&drawThreshold, RoleBars::tr("threshold")}}) {
        drawMark(painter, {area.left() + gap, area.center().y()}, area.height(), palette);
        area.setLeft(area.left() + 2.5 * gap);
        painter.setPen(colourOf(Tone::Muted, palette));
        painter.drawText(area, leftAligned, text);
        area.setLeft(area.left() + painter.fontMetrics().horizontalAdvance(text) + 2 * gap);
    }
}

void drawAxis(QPainter& painter, const QRectF& bars, double row, const QPalette& palette) {
    const auto muted = colourOf(Tone::Muted, palette);
    for (const int percent : {0, 50, 100}) {
        const double x = bars.left() + bars.width() * percent / 100;
        painter.setPen(blend(muted, palette.color(QPalette::Window), 0.75F));
        painter.drawLine(QPointF(x, bars.top()), QPointF(x, bars.bottom()));
        painter.setPen(muted);
        painter.drawText(QRectF(x - 30, bars.bottom(), 60, row), int{Qt::AlignCenter} | Qt::TextDontClip,
                         QString::number(percent) + '%');
    }
}

} // namespace

QString testTitle(const RoleScore& test) {
    switch (test.role) {
    case Role::Positional: return RoleBars::tr("Positional %1").arg(toQString(test.detail));
    case Role::Syntactic: return toQString(test.detail);
    case Role::RareWord: return RoleBars::tr("Rare words");
    case Role::Induction: return RoleBars::tr("Induction");
    }
    return {};
}

QString formatShare(double share) {
    return formatNumber(100 * share, 1) + '%';
}

RoleBars::RoleBars(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("The head's score in each test"));
    setFocusPolicy(Qt::StrongFocus);
}

void RoleBars::setTests(std::vector<RoleScore> tests, int chosen) {
    m_tests = std::move(tests);
    m_chosen = chosen;
    update();
}

QRect RoleBars::rowRect(int index) const {
    const double row = rowHeight(height(), m_tests.size());
    return QRectF(0, (index + 1) * row, width(), row).toRect();
}

QSize RoleBars::minimumSizeHint() const {
    constexpr int mostTests = 10;
    return {260, (mostTests + extraRows) * lowestRow};
}

QSize RoleBars::sizeOnPaper(const std::vector<RoleScore>& tests) {
    constexpr int row = 18;
    return {480, static_cast<int>(tests.size() + extraRows) * row};
}

void RoleBars::draw(QPainter& painter, QSizeF size, const std::vector<RoleScore>& tests, const QPalette& palette) {
    if (tests.empty())
        return;
    const double row = rowHeight(size.height(), tests.size());
    auto font = painter.font();
    font.setPixelSize(std::clamp(static_cast<int>(row) - 2, 8, std::max(8, QFontInfo(font).pixelSize())));
    painter.setFont(font);
    painter.setRenderHint(QPainter::Antialiasing);
    const auto labels = labelsOf(tests);
    double left = 0;
    for (const auto& label : labels)
        left = std::max(left, painter.fontMetrics().horizontalAdvance(label) + 2 * gap);
    const double right = size.width() - painter.fontMetrics().horizontalAdvance("100.0% *") - 2 * gap;
    const QRectF bars(left, row, right - left, row * static_cast<double>(tests.size()));
    drawKey(painter, {0, 0, size.width(), row}, palette);
    drawAxis(painter, bars, row, palette);
    const auto grey = blend(colourOf(Tone::Muted, palette), palette.color(QPalette::Window), 0.5F);
    for (int index = 0; index < std::ssize(tests); ++index) {
        const auto& test = tests[index];
        const double top = (index + 1) * row;
        const auto at = [&](double share) { return QPointF(left + share * bars.width(), top + row / 2); };
        painter.fillRect(QRectF(left, top + 0.2 * row, test.score * bars.width(), 0.6 * row),
                         test.hasRole ? palette.color(QPalette::Active, QPalette::Highlight) : grey);
        drawBaseline(painter, at(test.baseline), row, palette);
        if (test.threshold <= 1)
            drawThreshold(painter, at(test.threshold), row, palette);
        painter.setPen(colourOf(test.hasRole ? Tone::Plain : Tone::Muted, palette));
        painter.drawText(QRectF(0, top, left - gap, row), rightAligned, labels[index]);
        painter.drawText(QRectF(right + gap, top, size.width() - right - gap, row), leftAligned,
                         formatShare(test.score) + (test.hasRole ? " *" : ""));
    }
}

void RoleBars::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    if (!m_tests.empty())
        painter.fillRect(rowRect(m_chosen), blend(palette().color(QPalette::Highlight),
                                                  palette().color(QPalette::Window), hasFocus() ? 0.75F : 0.87F));
    draw(painter, size(), m_tests, palette());
}

void RoleBars::mousePressEvent(QMouseEvent* event) {
    for (int index = 0; index < std::ssize(m_tests); ++index)
        if (rowRect(index).contains(event->pos()))
            return emit testChosen(index);
}

void RoleBars::keyPressEvent(QKeyEvent* event) {
    const int next = m_chosen + (event->key() == Qt::Key_Down ? 1 : event->key() == Qt::Key_Up ? -1 : 0);
    if (next == m_chosen)
        QWidget::keyPressEvent(event);
    else if (next >= 0 && next < std::ssize(m_tests))
        emit testChosen(next);
}

} // namespace headscope
