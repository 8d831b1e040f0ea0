#include "app/gui/open/taskfields.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/state/paths.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QSpinBox>

namespace headscope {
namespace {

bool servesFor(DataTask wanted, Task task) {
    if (wanted == DataTask::Detect || !task)
        return true;
    return wanted == DataTask::Pairs || wanted == DataTask::Ranking ? task->makesNumbers() : task->predictsNextToken;
}

} // namespace

TaskFields::TaskFields(const OpenRequest& previous, QWidget* parent)
    : QWidget(parent), m_measure(new QComboBox), m_shots(new QSpinBox),
      m_shotsFrom(new PathField("shotsFrom", QFileDialog::ExistingFile, tr("Test set"))), m_chat(new QComboBox),
      m_system(new QLineEdit(toQString(previous.chat.system.value_or("")))), m_prompting(new QWidget) {
    m_measure->setObjectName("measure");
    // In the order of DataTask.
    m_measure->addItems({tr("By the columns"), tr("All of each text"), tr("The answers"), tr("The last word"),
                         tr("Choices by letter"), tr("Scores of pairs"), tr("Rankings by query")});
    m_measure->setCurrentIndex(static_cast<int>(previous.data.task));
    m_shots->setObjectName("shots");
    m_shots->setRange(0, 1000);
    m_shots->setValue(previous.data.shots);
    m_shotsFrom->edit()->setText(fromPath(previous.data.shotsFrom));
    m_chat->setObjectName("chat");
    m_chat->addItems({tr("For conversations"), tr("Always"), tr("Never")});
    m_chat->setCurrentIndex(!previous.chat.usesTemplate ? 0 : *previous.chat.usesTemplate ? 1 : 2);
    m_system->setObjectName("system");
    m_system->setPlaceholderText(tr("System message"));
    m_system->setAccessibleName(m_system->placeholderText());
    m_shotsFrom->edit()->setAccessibleName(tr("File of solved questions"));

    const auto addTitled = [](QBoxLayout* row, const QString& title, QWidget* field) {
        field->setAccessibleName(title);
        row->addWidget(plainLabel(title, Tone::Muted));
        row->addWidget(field);
    };
    auto* prompting = rowIn(m_prompting);
    addTitled(prompting, tr("Shots"), m_shots);
    prompting->addWidget(m_shotsFrom, 1);
    addTitled(prompting, tr("Chat template"), m_chat);
    prompting->addWidget(m_system, 1);
    auto* row = rowIn(this);
    addTitled(row, tr("Measure"), m_measure);
    row->addWidget(m_prompting, 1);
    row->addStretch();

    connect(m_measure, &QComboBox::currentIndexChanged, this, &TaskFields::changed);
    connect(m_shots, &QSpinBox::valueChanged, this, &TaskFields::changed);
    connect(m_shots, &QSpinBox::valueChanged, m_shotsFrom, [this](int shots) { m_shotsFrom->setEnabled(shots > 0); });
    connect(m_shotsFrom->edit(), &QLineEdit::textChanged, this, &TaskFields::changed);
    m_shotsFrom->setEnabled(previous.data.shots > 0);
    showFor(nullptr);
}

void TaskFields::showFor(Task task) {
    m_task = task;
    setVisible(task && (task->predictsNextToken || task->makesNumbers()));
    m_prompting->setVisible(task && task->predictsNextToken);
    for (int index = 0; index < m_measure->count(); ++index)
        qobject_cast<QListView*>(m_measure->view())
            ->setRowHidden(index, !servesFor(static_cast<DataTask>(index), task));
    if (!servesFor(static_cast<DataTask>(m_measure->currentIndex()), task))
        m_measure->setCurrentIndex(0);
}

void TaskFields::fill(OpenRequest& request) const {
    const bool prompts = !m_task || m_task->predictsNextToken;
    request.data.task = static_cast<DataTask>(m_measure->currentIndex());
    request.data.shots = prompts ? m_shots->value() : 0;
    request.data.shotsFrom = request.data.shots > 0 ? toPath(m_shotsFrom->text()) : std::filesystem::path();
    request.chat = {};
    if (prompts && m_chat->currentIndex() > 0)
        request.chat.usesTemplate = m_chat->currentIndex() == 1;
    if (prompts && !m_system->text().isEmpty())
        request.chat.system = m_system->text().toStdString();
}

} // namespace headscope
