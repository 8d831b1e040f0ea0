#include "widgets/figures/figuredialog.h"

#include "engine/core/errors.h"
#include "widgets/fieldrows.h"
#include "widgets/figures/figurefile.h"
#include "widgets/inputguard.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QFontDatabase>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScreen>

namespace headscope {
namespace {

enum Paper : std::uint8_t { Column, WholePage, Slide, OwnSize };

/// The width in inches and the type's size in points, for each Paper but the last.
constexpr std::array<std::pair<double, double>, OwnSize> papers{{{3.25, 7}, {6.5, 8}, {10, 14}}};

/// Where the last figure went.
QString& lastFolder() {
    static QString folder;
    return folder;
}

QDoubleSpinBox* measureBox(const char* name, const QString& description, const QString& unit, double least, double most,
                           double step) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(description);
    box->setToolTip(description);
    box->setSuffix(' ' + unit);
    box->setRange(least, most);
    box->setSingleStep(step);
    box->setKeyboardTracking(false);
    return box;
}

QWidget* sideBySide(QWidget* first, const QString& between, QWidget* second) {
    auto* pair = new QWidget;
    auto* row = rowIn(pair, spacing::tight);
    row->addWidget(first, 1);
    row->addWidget(plainLabel(between, Tone::Muted));
    row->addWidget(second, 1);
    return pair;
}

} // namespace

FigureDialog::FigureDialog(const QStringList& titles, int first, std::function<Figure(int)> source, QWidget* parent)
    : QDialog(parent), m_source(std::move(source)), m_which(compactBox("whichFigure", tr("Figure"))),
      m_paper(compactBox("figurePaper", tr("Where the figure goes"))),
      m_width(measureBox("figureWidth", tr("Width"), tr("in"), 1.5, 20, 0.25)),
      m_height(measureBox("figureHeight", tr("Height"), tr("in"), 1, 20, 0.25)),
      m_family(compactBox("figureFont", tr("Typeface"))),
      m_points(measureBox("figurePoints", tr("Size of the labels"), tr("pt"), 5, 24, 1)),
      m_scheme(compactBox("figureColours", tr("Colours"))), m_firstRow(compactBox("firstRow", tr("First layer"))),
      m_lastRow(compactBox("lastRow", tr("Last layer"))),
      m_hasWords(new QCheckBox(tr("&Draw the caption into the picture"))),
      m_format(compactBox("figureFormat", tr("File format"))), m_preview(new QLabel), m_caption(new QPlainTextEdit),
      m_status(lineLabel("figureStatus")) {
    setWindowTitle(tr("Save a figure"));
    m_which->addItems(titles);
    m_which->setCurrentIndex(first);
    m_which->setEnabled(titles.size() > 1);
    m_preview->setObjectName("figurePreview");
    m_preview->setAccessibleName(tr("Preview"));
    m_preview->setAlignment(Qt::AlignCenter);
    m_preview->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_preview->setAutoFillBackground(true);
    m_preview->setBackgroundRole(QPalette::Midlight);
    m_redraw.setSingleShot(true);
    connect(&m_redraw, &QTimer::timeout, this, &FigureDialog::showPreview);

    auto* body = new QHBoxLayout;
    body->setSpacing(spacing::wide);
    body->addWidget(m_preview, 1);
    body->addLayout(createStyleRows());
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(body, 1);
    layout->addWidget(m_status);
    layout->addLayout(createButtons());
    resize(QSize(1000, 620).boundedTo(screen()->availableSize()));
    showFigure();
}

QLayout* FigureDialog::createStyleRows() {
    m_paper->addItems({tr("A paper's column"), tr("A paper's full width"), tr("A slide"), tr("Another size")});
    m_family->addItems(QFontDatabase::families(QFontDatabase::Latin));
    m_family->setCurrentText(fontInfo().family());
    m_family->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_family->setMinimumContentsLength(10);
    m_points->setDecimals(1);
    // In the order of PaperScheme.
    m_scheme->addItems({tr("As on the screen"), tr("Blues"), tr("Greys")});
    m_hasWords->setObjectName("figureWords");
    m_caption->setObjectName("figureCaption");
    m_caption->setAccessibleName(tr("Caption"));
    m_caption->setReadOnly(true);
    m_caption->setTabChangesFocus(true);
    m_caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
    auto* rows = new FieldRows;
    rows->addRow(tr("&Figure"), m_which);
    rows->addRow(tr("F&or"), m_paper);
    rows->addRow(tr("S&ize"), sideBySide(m_width, "×", m_height));
    rows->addRow(tr("&Type"), sideBySide(m_family, {}, m_points));
    rows->addRow(tr("&Colours"), m_scheme);
    rows->addRow(tr("C&rop to"), sideBySide(m_firstRow, tr("to"), m_lastRow));
    auto* column = new QVBoxLayout;
    column->addLayout(rows);
    column->addWidget(plainLabel(tr("Caption"), Tone::Muted));
    column->addWidget(m_caption, 1);
    column->addWidget(m_hasWords);

    connect(m_which, &QComboBox::activated, this, &FigureDialog::showFigure);
    for (const auto* box : {m_paper, m_firstRow, m_lastRow})
        connect(box, &QComboBox::activated, this, &FigureDialog::fitHeight);
    connect(m_hasWords, &QCheckBox::toggled, this, &FigureDialog::fitHeight);
    for (const auto* box : {m_family, m_scheme})
        connect(box, &QComboBox::activated, this, [this] { m_redraw.start(); });
    for (const auto* box : {m_width, m_height, m_points})
        connect(box, &QDoubleSpinBox::valueChanged, this, [this] {
            m_paper->setCurrentIndex(OwnSize);
            m_redraw.start();
        });
    return column;
}

QLayout* FigureDialog::createButtons() {
    auto* row = new QHBoxLayout;
    const auto add = [this, row](const char* name, const QString& text, const std::function<void()>& act) {
        auto* button = pushButton(name, text);
        connect(button, &QPushButton::clicked, this, act);
        row->addWidget(button);
        return button;
    };
    add("copyImage", tr("Copy image"), [this] {
        QApplication::clipboard()->setImage(imageOf(figure(), figureStyle()));
        say(tr("The image is on the clipboard."));
    });
    add("copyCaption", tr("Copy caption"), [this] { copy(captionOf(figure()), tr("caption")); });
    add("copyCommand", tr("Copy as command"), [this] { copy(figure().command, tr("command")); });
    add("saveNumbers", tr("Save numbers…"), [this] { askForFile("csv"); });
    row->addStretch();
    add("closeFigure", tr("Close"), [this] { reject(); });
    m_format->addItems({"PDF", "SVG", "PNG"});
    row->addWidget(m_format);
    add("saveFigure", tr("Save…"), [this] { askForFile(m_format->currentText().toLower()); })->setDefault(true);
    return row;
}

Figure FigureDialog::figure() const {
    return m_source(m_which->currentIndex());
}

FigureStyle FigureDialog::figureStyle() const {
    FigureStyle style{{m_width->value(), m_height->value()},
                      m_points->value(),
                      m_family->currentText(),
                      static_cast<PaperScheme>(m_scheme->currentIndex()),
                      m_hasWords->isChecked()};
    // Another model may have been opened since the rows were listed.
    if (m_firstRow->count() > 0 && m_firstRow->count() == figure().rows.size()) {
        const auto [first, last] = std::ranges::minmax({m_firstRow->currentIndex(), m_lastRow->currentIndex()});
        style.rows = {first, last};
    }
    return style;
}

void FigureDialog::showFigure() {
    m_status->clear();
    const auto shown = figure();
    for (const auto& [box, row] : {std::pair{m_firstRow, shown.usedRows.first}, {m_lastRow, shown.usedRows.last}}) {
        setChoices(box, shown.rows);
        box->setCurrentIndex(row);
        box->setEnabled(shown.rows.size() > 1);
    }
    for (const auto& [name, isOffered] : {std::pair{"copyImage", shown.hasDrawing()},
                                          {"saveFigure", shown.hasDrawing()},
                                          {"saveNumbers", static_cast<bool>(shown.numbers)},
                                          {"copyCommand", !shown.command.isEmpty()}})
        findChild<QPushButton*>(name)->setEnabled(isOffered);
    constexpr int widestInAColumn = 600;
    if (m_paper->currentIndex() <= WholePage)
        m_paper->setCurrentIndex(shown.panels.size() > 1 || shown.size.width() > widestInAColumn ? WholePage : Column);
    fitHeight();
}

void FigureDialog::fitHeight() {
    const QSignalBlocker quietWidth(m_width), quietHeight(m_height), quietPoints(m_points);
    if (m_paper->currentIndex() != OwnSize) {
        m_width->setValue(papers.at(m_paper->currentIndex()).first);
        m_points->setValue(papers.at(m_paper->currentIndex()).second);
        m_height->setValue(fittingHeight(figure(), figureStyle()));
    }
    m_redraw.start();
}

void FigureDialog::showPreview() {
    const auto shown = figure();
    const auto style = figureStyle();
    const auto room = QSizeF(m_preview->size()) - QSizeF(2 * spacing::wide, 2 * spacing::wide);
    const double dotsPerInch =
        std::max(10.0, std::min(room.width() / style.inches.width(), room.height() / style.inches.height()));
    auto image = imageOf(shown, style, dotsPerInch * devicePixelRatioF());
    image.setDevicePixelRatio(devicePixelRatioF());
    if (image.isNull())
        m_preview->setText(shown.numbers ? tr("This is a table. Press Save numbers.")
                                         : tr("There is nothing to show yet."));
    else
        m_preview->setPixmap(QPixmap::fromImage(image));
    m_caption->setPlainText(captionOf(shown));
    const auto advice = tr("Only some labels fit. Choose a larger size or smaller type, or first zoom in on the plot.");
    if (m_status->text().isEmpty() || m_status->text() == advice) {
        m_status->setText(shown.leftOutLabels && shown.leftOutLabels() ? advice : QString());
        setTone(m_status, Tone::Caution);
    }
}

void FigureDialog::askForFile(const QString& suffix) {
    const auto name = figure().name.replace(QRegularExpression(R"([^\p{L}\p{N}._-]+)"), "-");
    auto* dialog = new QFileDialog(this, tr("Save as %1").arg(suffix.toUpper()), lastFolder(),
                                   QString("%1 (*.%2)").arg(suffix.toUpper(), suffix));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile((name.isEmpty() ? "figure" : name) + '.' + suffix);
    connect(dialog, &QFileDialog::fileSelected, this, &FigureDialog::save);
    dialog->open();
}

void FigureDialog::save(const QString& path) {
    try {
        requireNoInput(parentWidget(), path);
        saveFigure(figure(), path, figureStyle());
        lastFolder() = QFileInfo(path).absolutePath();
        say(tr("Saved as %1.").arg(path));
    } catch (const InputError& error) {
        say(error.what(), true);
    }
    m_redraw.start();
}

void FigureDialog::copy(const QString& text, const QString& what) {
    QApplication::clipboard()->setText(text);
    say(tr("The %1 is on the clipboard.").arg(what));
}

void FigureDialog::say(const QString& text, bool isFailure) {
    m_status->setText(text);
    setTone(m_status, isFailure ? Tone::Bad : Tone::Good);
}

} // namespace headscope
