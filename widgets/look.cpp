#include "widgets/look.h"

#include "engine/core/wording.h"
#include "widgets/elidinglabel.h"
#include "widgets/symbols.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QLocale>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace headscope {

bool isDark(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128;
}

QColor colourOf(Tone tone, const QPalette& palette) {
    switch (tone) {
    case Tone::Muted: return blend(palette.color(QPalette::WindowText), palette.color(QPalette::Window), 0.34F);
    case Tone::Good: return isDark(palette) ? 0x5FD08A : 0x15753C;
    case Tone::Bad: return isDark(palette) ? 0xFF8478 : 0xBE2A1D;
    case Tone::Caution: return isDark(palette) ? 0xF0B650 : 0x955800;
    case Tone::Plain: break;
    }
    return palette.color(QPalette::WindowText);
}

QColor blend(const QColor& from, const QColor& to, float share) {
    const auto mix = [share](float first, float second) { return first + (second - first) * share; };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                            mix(from.blueF(), to.blueF()));
}

QLabel* plainLabel(const QString& text, Tone tone) {
    auto* label = new ElidingLabel;
    label->setTextFormat(Qt::PlainText);
    // On a card it would otherwise take another role than the one that tones set.
    label->setForegroundRole(QPalette::WindowText);
    label->setText(text);
    setTone(label, tone);
    return label;
}

QLabel* headingLabel(const QString& text, double scale) {
    auto* label = plainLabel(text);
    auto font = label->font();
    font.setBold(true);
    font.setPointSizeF(font.pointSizeF() * scale);
    label->setFont(font);
    return label;
}

QLabel* lineLabel(const char* name, Tone tone, double scale) {
    auto* label = scale > 1 ? headingLabel({}, scale) : plainLabel();
    if (scale < 1) {
        auto font = label->font();
        font.setPointSizeF(font.pointSizeF() * scale);
        label->setFont(font);
    }
    label->setObjectName(name);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    label->setFixedHeight(label->fontMetrics().height());
    setTone(label, tone);
    return label;
}

QToolButton* quietButton(const char* name, const QString& text, const QString& symbolName) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setAutoRaise(true);
    if (!symbolName.isEmpty()) {
        button->setIcon(symbol(symbolName));
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    }
    return button;
}

QPushButton* pushButton(const char* name, const QString& text, const QString& toolTip) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setToolTip(toolTip);
    button->setAutoDefault(false);
    return button;
}

void setTone(QLabel* label, Tone tone) {
    QPalette palette;
    if (tone != Tone::Plain)
        palette.setColor(QPalette::WindowText, colourOf(tone, QApplication::palette()));
    label->setPalette(palette);
    label->setProperty("tone", static_cast<int>(tone));
}

void renewTone(QLabel* label) {
    if (const auto tone = label->property("tone"); tone.isValid())
        setTone(label, static_cast<Tone>(tone.toInt()));
}

QLabel* asParagraph(QLabel* label) {
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // Otherwise one long path would widen the window.
    label->setMinimumWidth(1);
    return label;
}

QComboBox* editableBox(const QString& name, const QString& text, const QString& placeholder) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setEditable(true);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setCompleter(nullptr);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(10);
    box->lineEdit()->setPlaceholderText(placeholder);
    box->setEditText(text);
    return box;
}

void setChoices(QComboBox* box, const QStringList& items) {
    QStringList present;
    for (int index = 0; index < box->count(); ++index)
        present << box->itemText(index);
    if (present == items)
        return;
    const QSignalBlocker quiet(box);
    const auto text = box->currentText();
    box->clear();
    box->addItems(items);
    box->setCurrentIndex(box->findText(text));
    box->setEditText(text);
    // The list is wider than a narrow box, or long names would look alike in it.
    constexpr int scrollBarRoom = 30, widest = 600;
    box->view()->setMinimumWidth(std::min(box->view()->sizeHintForColumn(0) + scrollBarRoom, widest));
}

void chooseOrAdd(QComboBox* box, int value, const QString& text) {
    const QSignalBlocker quiet(box);
    if (box->findData(value) < 0)
        box->addItem(text, value);
    box->setCurrentIndex(box->findData(value));
}

QProgressBar* thinProgressBar() {
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    bar->setFixedHeight(3);
    bar->setStyleSheet("QProgressBar { border: none; background: palette(midlight); }"
                       "QProgressBar::chunk { background: palette(highlight); }");
    auto policy = bar->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    bar->setSizePolicy(policy);
    return bar;
}

void setFraction(QProgressBar* bar, std::int64_t done, std::int64_t total) {
    constexpr int steps = 1000;
    // A bar repaints its window on the spot, which would hold up the request that a click is about to make.
    bar->setUpdatesEnabled(false);
    bar->setMaximum(total > 0 ? steps : 0);
    bar->setValue(total > 0 ? static_cast<int>(done * steps / total) : 0);
    bar->setUpdatesEnabled(true);
}

QString toQString(std::string_view text) {
    return QString::fromUtf8(QByteArrayView(text));
}

QStringList toQStrings(const std::vector<std::string>& texts) {
    QStringList list;
    for (const auto& text : texts)
        list << toQString(text);
    return list;
}

QString formatCount(std::int64_t count) {
    return toQString(spellCount(count));
}

QString formatNumber(double value, int decimals) {
    return QString::number(value, 'f', decimals);
}

QString formatChange(double value, int decimals) {
    auto magnitude = formatNumber(std::abs(value), decimals);
    if (value == 0)
        return magnitude;
    return (value > 0 ? "+" : "−") + magnitude;
}

QString formatMetric(double value, Metric metric) {
    if (std::isnan(value))
        return "n/a";
    const QString sign = value < 0 ? "−" : "";
    const double size = std::abs(value);
    if (std::isinf(size))
        return sign + "∞";
    if (size >= 1e5)
        return sign + QString::number(size, 'e', 1).replace("e+0", "e").replace("e+", "e");
    return sign + (size >= 1000 ? formatCount(std::llround(size)) : formatNumber(size, metricDecimals(metric)));
}

QString formatMetricChange(double value, Metric metric) {
    return (value > 0 ? "+" : "") + formatMetric(value, metric);
}

QString describeMask(const HeadMask& mask) {
    return toQString(spellMask(mask));
}

QString plainToolTip(const QString& text) {
    return "<p style='white-space:pre'>" + text.toHtmlEscaped() + "</p>";
}

QString menuText(const QString& text) {
    constexpr int longest = 70;
    auto line = text.simplified();
    if (line.size() > longest)
        line = line.first(longest / 2) + "…" + line.last(longest / 2);
    return line.replace('&', "&&");
}

QComboBox* compactBox(const QString& name, const QString& description) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(description);
    box->setToolTip(description);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    box->setMinimumWidth(70);
    box->setMaximumWidth(box->fontMetrics().averageCharWidth() * 36);
    return box;
}

QString describeDuration(double seconds) {
    return QObject::tr("about %1").arg(toQString(spellDuration(seconds)));
}

} // namespace headscope
