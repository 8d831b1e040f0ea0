#pragma once

#include "app/gui/pages/compare/scorecatalogue.h"

#include <QWidget>

class QComboBox;

namespace headscope {

/// What one axis of the scatter shows: a score, and with two test sets open, on which.
class SourceChooser : public QWidget {
    Q_OBJECT

public:
    /// `axis` is "x" or "y".
    SourceChooser(Desk& desk, const QString& axis, QWidget* parent = nullptr);

    ScoreSource source() const;
    /// Lists the open sets and their metrics anew, without a signal.
    void setSource(const ScoreSource& source);

signals:
    void chosen();

private:
    Desk& m_desk;
    QComboBox* m_score;
    QComboBox* m_set;
    /// The items of m_score, without their set.
    std::vector<ScoreSource> m_choices;
};

} // namespace headscope
