#include "app/gui/shell/manualwindow.h"

#include "widgets/layouts.h"

#include <QDesktopServices>
#include <QDir>
#include <QFile>
#include <QGuiApplication>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QScreen>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace headscope {
namespace {

QString textOf(const QString& page) {
    QFile file(QDir::cleanPath(":/manual/docs/" + page));
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

/// As a link spells a heading.
QString anchorOf(const QString& heading) {
    return heading.toLower().remove(QRegularExpression(R"([^\w -])")).replace(' ', '-');
}

/// Qt leaves pictures at their size, and paragraphs and cells without room between them.
void fitToWindow(QTextDocument& document, int width) {
    QTextCursor cursor(&document);
    cursor.beginEditBlock();
    for (auto block = document.begin(); block.isValid(); block = block.next()) {
        cursor.setPosition(block.position());
        auto format = block.blockFormat();
        if (!cursor.currentTable() && !format.nonBreakableLines() && !format.hasProperty(QTextFormat::BlockCodeFence)) {
            format.setTopMargin(format.headingLevel() > 1 ? spacing::wide : spacing::usual);
            format.setBottomMargin(spacing::usual);
            cursor.setBlockFormat(format);
        }
        for (const auto& range : block.textFormats()) {
            if (auto image = range.format.toImageFormat(); image.isValid()) {
                const auto picture = QImage(":/manual/docs/" + image.name());
                document.addResource(QTextDocument::ImageResource, image.name(),
                                     picture.scaledToWidth(std::min(width, picture.width()), Qt::SmoothTransformation));
            }
        }
    }
    for (auto* frame : document.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            auto format = table->format();
            format.setBorderCollapse(true);
            format.setBorderBrush(QGuiApplication::palette().mid());
            format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
            format.setCellPadding(spacing::tight);
            table->setFormat(format);
        }
    }
    cursor.endEditBlock();
}

} // namespace

ManualWindow::ManualWindow(QWidget* parent)
    : QDialog(parent), m_pages(new QListWidget), m_search(new QLineEdit), m_text(new QTextBrowser) {
    setWindowTitle(tr("Headscope's manual"));
    m_pages->setAccessibleName(tr("Pages"));
    m_pages->setFixedWidth(fontMetrics().averageCharWidth() * 38);
    m_pages->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_pages->setSpacing(spacing::tight / 2);
    for (const auto& [title, address] : pages())
        (new QListWidgetItem(title, m_pages))->setData(Qt::UserRole, address);
    m_search->setObjectName("manualSearch");
    m_search->setPlaceholderText(tr("Search the manual"));
    m_search->setAccessibleName(m_search->placeholderText());
    m_search->setFixedWidth(m_pages->width());
    m_text->setObjectName("manual");
    m_text->setAccessibleName(tr("The page"));
    m_text->setOpenLinks(false);
    m_text->document()->setDocumentMargin(spacing::wide);
    auto* layout = new QGridLayout(this);
    layout->addWidget(m_search, 0, 0);
    layout->addWidget(m_pages, 1, 0);
    layout->addWidget(m_text, 0, 1, 2, 1);
    resize(QSize(1100, 700).boundedTo(screen()->availableSize()));
    layout->activate();

    connect(m_pages, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        m_text->setMarkdown(item ? textOf(item->data(Qt::UserRole).toString()) : QString());
        fitToWindow(*m_text->document(), m_text->width() - 4 * spacing::wide);
    });
    connect(m_text, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        if (link.isRelative())
            showTopic(link.toString());
        else
            QDesktopServices::openUrl(link);
    });
    connect(m_search, &QLineEdit::returnPressed, this, &ManualWindow::search);
}

QList<ManualWindow::Topic> ManualWindow::pages() {
    QStringList names;
    for (const auto& link : QRegularExpression(R"(\]\(docs/([\w-]+\.md)\))").globalMatch(textOf("../README.md")))
        names << link.captured(1);
    names.removeDuplicates();
    QList<Topic> listed;
    for (const auto& name : names)
        listed.append({textOf(name).section('\n', 0, 0).mid(2), name});
    return listed;
}

QList<ManualWindow::Topic> ManualWindow::topics() {
    const QRegularExpression heading("^## (.*)$", QRegularExpression::MultilineOption);
    QList<Topic> all;
    for (const auto& page : pages()) {
        all << page;
        for (const auto& match : heading.globalMatch(textOf(page.address)))
            all.append(
                {page.title + " › " + match.captured(1).remove('`'), page.address + '#' + anchorOf(match.captured(1))});
    }
    return all;
}

void ManualWindow::showTopic(const QString& address) {
    for (int row = 0; row < m_pages->count(); ++row)
        if (m_pages->item(row)->data(Qt::UserRole) == address.section('#', 0, 0))
            m_pages->setCurrentRow(row);
    show();
    raise();
    for (auto block = m_text->document()->begin(); block.isValid(); block = block.next()) {
        if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == address.section('#', 1)) {
            // Coming from below leaves the heading at the top.
            m_text->moveCursor(QTextCursor::End);
            return m_text->setTextCursor(QTextCursor(block));
        }
    }
}

/// Goes on from the last find, through the following pages.
void ManualWindow::search() {
    const auto words = m_search->text();
    if (m_text->find(words))
        return;
    for (int step = 1; step <= m_pages->count(); ++step) {
        const int row = (m_pages->currentRow() + step) % m_pages->count();
        if (!textOf(m_pages->item(row)->data(Qt::UserRole).toString()).contains(words, Qt::CaseInsensitive))
            continue;
        m_pages->setCurrentRow(row);
        m_text->moveCursor(QTextCursor::Start);
        if (m_text->find(words))
            return;
    }
}

} // namespace headscope
