#pragma once

#include <QDialog>

class QLineEdit;
class QListWidget;
class QTextBrowser;

namespace headscope {

/// The manual that is built into the program, with its pages listed beside it.
class ManualWindow : public QDialog {
    Q_OBJECT

public:
    struct Topic {
        QString title;
        /// As in "window.md", or "window.md#keys" for a heading.
        QString address;
    };

    explicit ManualWindow(QWidget* parent);

    /// In the order in which the README names them.
    static QList<Topic> pages();
    /// The pages and their headings.
    static QList<Topic> topics();
    void showTopic(const QString& address);

private:
    void search();

    QListWidget* m_pages;
    QLineEdit* m_search;
    QTextBrowser* m_text;
};

} // namespace headscope
