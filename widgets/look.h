#pragma once

#include "engine/core/evaluation.h"

#include <QColor>
#include <QStringList>

class QComboBox;
class QLabel;
class QPalette;
class QProgressBar;
class QPushButton;
class QToolButton;
class QWidget;

/// The few colours, labels and spellings that all views share. Colours derive from the palette, light or dark.
namespace headscope {

enum class Tone { Plain, Muted, Good, Bad, Caution };

/// The sizes of type, as multiples of the system's.
namespace typeScale {
inline constexpr double small = 0.9;
inline constexpr double title = 1.2;
inline constexpr double figure = 1.6;
inline constexpr double display = 2.4;
} // namespace typeScale

bool isDark(const QPalette& palette);
QColor colourOf(Tone tone, const QPalette& palette);
QColor blend(const QColor& from, const QColor& to, float share);

/// A box that a long name cannot widen, and that gives way in a narrow window.
QComboBox* compactBox(const QString& name, const QString& description);
/// A label that never reads its text as markup.
QLabel* plainLabel(const QString& text = {}, Tone tone = Tone::Plain);
QLabel* headingLabel(const QString& text, double scale = 1);
/// One line that takes the width it is given, so that its text moves nothing.
QLabel* lineLabel(const char* name, Tone tone = Tone::Plain, double scale = 1);
/// A button without a frame, with a symbol before its text if it has one.
QToolButton* quietButton(const char* name, const QString& text, const QString& symbolName = {});
QPushButton* pushButton(const char* name, const QString& text, const QString& toolTip = {});
void setTone(QLabel* label, Tone tone);
/// After the application's palette has changed.
void renewTone(QLabel* label);
/// Wraps, and can be selected and copied.
QLabel* asParagraph(QLabel* label);

/// A box whose text is the user's to the letter: nothing completes it.
QComboBox* editableBox(const QString& name, const QString& text, const QString& placeholder);
/// Replaces the items without a signal, and keeps an editable box's text.
void setChoices(QComboBox* box, const QStringList& items);

/// Shows the item of that value, which is added if the box lacks it, as it may a study's. It emits nothing.
void chooseOrAdd(QComboBox* box, int value, const QString& text);

QProgressBar* thinProgressBar();
/// A total of zero shows activity without an amount.
void setFraction(QProgressBar* bar, std::int64_t done, std::int64_t total);

QString toQString(std::string_view text);
QStringList toQStrings(const std::vector<std::string>& texts);
QString formatCount(std::int64_t count);
QString formatNumber(double value, int decimals);
QString formatChange(double value, int decimals);
/// A wrecked model's perplexity can be astronomical, so large figures lose their decimals and then take an exponent.
QString formatMetric(double value, Metric metric);
QString formatMetricChange(double value, Metric metric);
/// "all heads on", "1 head off" ...
QString describeMask(const HeadMask& mask);
/// Text as it must be given to a tooltip, which would otherwise guess at markup.
QString plainToolTip(const QString& text);
/// Text as it must be given to a menu, which would otherwise find shortcuts in it.
QString menuText(const QString& text);
/// As in "about 3 min".
QString describeDuration(double seconds);

} // namespace headscope
