#pragma once

#include "app/gui/state/desk.h"
#include "tests/support/cli.h"
#include "tests/support/driver.h"
#include "widgets/figures/figurefile.h"
#include "widgets/figures/figuresaver.h"

namespace headscope::test {

/// A CSV file without quoted cells, by each row's first cell and by heading. Of rows that begin alike, the last.
using NamedCells = std::map<QString, std::map<QString, QString>>;

inline NamedCells readCells(const fs::path& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly | QIODevice::Text))
        throw std::runtime_error("Cannot read " + path.string());
    const auto headings = QString(file.readLine()).trimmed().split(',');
    NamedCells cells;
    while (!file.atEnd()) {
        const auto row = QString(file.readLine()).trimmed().split(',');
        for (int column = 0; column < headings.size(); ++column)
            cells[row[0]][headings[column]] = row.value(column);
    }
    return cells;
}

/// Empty if the two have the same rows, and the same numbers in these columns.
inline QString differenceOf(const NamedCells& ours, const NamedCells& theirs, const QStringList& columns) {
    if (ours.empty() || ours.size() != theirs.size())
        return QString("%1 rows, expected %2").arg(ours.size()).arg(theirs.size());
    for (const auto& [name, row] : ours) {
        for (const auto& column : columns) {
            const auto own = row.at(column), other = theirs.at(name).at(column);
            if (own.isEmpty() != other.isEmpty() ||
                std::abs(own.toDouble() - other.toDouble()) > 1e-5 + 1e-3 * std::abs(other.toDouble()))
                return QString("%1, %2: %3, expected %4").arg(name, column, own, other);
        }
    }
    return {};
}

/// The window with a fixture open, at one page.
class TrialDriver : public Driver {
public:
    TrialDriver(const OpenRequest& request, const QString& pageName) {
        launch(request);
        raise(pageName);
    }

    void raise(const QString& pageName) {
        m_page = window.findChild<QWidget*>(pageName);
        showPage(m_page);
        QTest::qWait(20);
    }

    /// A visible widget of the page, to which the user returns for it.
    template <typename Widget>
    Widget* onPage(const QString& name = {}) {
        showPage(m_page);
        if (auto* widget = visible<Widget>(name, m_page))
            return widget;
        throw std::runtime_error("The page shows no widget called " + name.toStdString());
    }
    /// The same for a plot, which is hidden while it has nothing to show.
    template <typename Plot>
    Plot* plotOnPage(const QString& name = {}) {
        showPage(m_page);
        auto* plot = visible<Plot>(name, m_page);
        return plot ? plot : m_page->findChild<Plot*>(name);
    }

    QString says(const QString& label) { return onPage<QLabel>(label)->text(); }
    QString summary() { return says("finding") + '\n' + says("summary"); }
    QString caveat() {
        showPage(m_page);
        const auto* label = visible<QLabel>("caveat", m_page);
        return label ? label->text() : QString();
    }
    QPushButton* runButton() { return onPage<QPushButton>("run"); }
    void pressRun() { QTest::mouseClick(runButton(), Qt::LeftButton); }
    void runToTheEnd() {
        pressRun();
        QTRY_VERIFY_WITH_TIMEOUT(!runButton()->isEnabled(), patience);
        settle();
    }

    /// The first 36 examples of the open set become the second.
    QString openSecondSet() {
        QFile first(info().request.data.path);
        first.open(QIODevice::ReadOnly);
        const auto path = scratch.write("other.tsv", first.readAll().split('\n').first(37).join('\n').toStdString());
        desk().opener.addSet({{.path = path}, info().request.prefix});
        settle();
        return toQString(path.string());
    }

    Figure figure(int index = 0) { return onPage<FigureSaver>()->figure(index); }
    NamedCells savedNumbers(int index = 0) {
        saveFigure(figure(index), toQString(scratch.path("window.csv").string()));
        return readCells(scratch.path("window.csv"));
    }
    /// Of a command on the same model and data. Its CSV file is then at commandNumbers().
    Config command(const QString& name, const QStringList& options) {
        const auto answer =
            run(QStringList{name, "--model", toQString(info().request.model), "--data",
                            toQString(info().request.data.path.string()), "--prefix", toQString(info().request.prefix),
                            "--threads", "1", "--json", "--csv", toQString(scratch.path("command.csv").string())} +
                options);
        if (answer.status != 0)
            throw std::runtime_error(answer.errors.toStdString());
        return answer.json();
    }
    NamedCells commandNumbers() const { return readCells(scratch.path("command.csv")); }

    Scratch scratch;

private:
    QWidget* m_page = nullptr;
};

} // namespace headscope::test
