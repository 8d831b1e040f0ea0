#pragma once

#include <QWidget>

class QLabel;
class QProgressBar;
class QPushButton;

namespace headscope {

class FigureSaver;

/// The column beside an analysis's plots: a button that starts or stops it, the time that it would take, Save, and
/// what the plots show.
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
        QString summary;
    };

    /// `verb` is the button's text while nothing is done.
    explicit RunBox(QString verb, QWidget* parent = nullptr);

    void setState(const State& state);
    FigureSaver* saver() const { return m_saver; }
    /// Goes above the caveat.
    void addLead(QWidget* widget);
    /// Goes under the summary.
    void addWidget(QWidget* widget);

signals:
    void startRequested();
    void stopRequested();

private:
    QString m_verb;
    bool m_isRunning = false;
    QPushButton* m_button;
    QLabel* m_time;
    FigureSaver* m_saver;
    QProgressBar* m_progress;
    QLabel* m_caveat;
    QLabel* m_summary;
    QWidget* m_texts;
};

} // namespace headscope
