#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <QTextEdit>

namespace headscope {

/// One test's figures in words, and sentences in which the attending, the attended and the expected word are marked.
class RoleExamples : public QTextEdit {
    Q_OBJECT

public:
    explicit RoleExamples(QWidget* parent = nullptr);
    void setTest(std::optional<RoleScore> test);

protected:
    void changeEvent(QEvent* event) override;

private:
    void write();

    std::optional<RoleScore> m_test;
};

} // namespace headscope
