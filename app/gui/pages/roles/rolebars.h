#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <QWidget>

namespace headscope {

/// "Positional -1", "amod to governor", "Rare words" or "Induction".
QString testTitle(const RoleScore& test);
QString formatShare(double share);

/// A bar for each test's score, against its baseline and its threshold. A bar that gives a role is coloured.
class RoleBars : public QWidget {
    Q_OBJECT

public:
    explicit RoleBars(QWidget* parent = nullptr);

    void setTests(std::vector<RoleScore> tests, int chosen);
    const std::vector<RoleScore>& tests() const { return m_tests; }
    int chosen() const { return m_chosen; }
    QRect rowRect(int index) const;
    QSize minimumSizeHint() const override;

    /// Draws any tests, also for a file. Heads are named if there are several.
    static void draw(QPainter& painter, QSizeF size, const std::vector<RoleScore>& tests, const QPalette& palette);
    static QSize sizeOnPaper(const std::vector<RoleScore>& tests);

signals:
    void testChosen(int index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::vector<RoleScore> m_tests;
    int m_chosen = 0;
};

} // namespace headscope
