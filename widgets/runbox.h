#pragma once

#include <QWidget>

class QLabel;

namespace headscope {

class FigureSaver;
class PageHeader;

/// The frame of an analysis's page: a header whose button starts or stops it, its controls, its plots once there is
/// something in them, and what the plots rest on.
class RunBox : public QWidget {
    Q_OBJECT

public:
    struct State {
        bool isRunning = false;
        /// Whether something is still to be computed, and can be.
        bool canRun = false;
        std::int64_t done = 0;
        std::int64_t total = 0;
        /// Beside the button, as in "about 3 min".
        QString time;
        /// Why the plots are not final or not current.
        QString caveat;
        /// Its first line is the finding.
        QString summary;
        bool hasResults = false;
    };

    /// `verb` is the button's text while nothing is done.
    explicit RunBox(QString verb, QWidget* parent = nullptr);

    /// It then fills the page.
    void arrange(QWidget* page, QWidget* controls, QLayout* results);
    void setState(const State& state);
    FigureSaver* saver() const { return m_saver; }

signals:
    void startRequested();
    void stopRequested();

private:
    QString m_verb;
    bool m_isRunning = false;
    PageHeader* m_header;
    QLabel* m_time;
    FigureSaver* m_saver;
    QWidget* m_results;
    QLabel* m_caveat;
    QLabel* m_summary;
    QLabel* m_prompt;
};

} // namespace headscope
