#include "app/gui/open/columnbox.h"

#include "engine/core/strings.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>

namespace headscope {

ColumnBox::ColumnBox(const QString& name, Choice choice, QWidget* parent)
    : QWidget(parent), m_title(plainLabel({}, Tone::Muted)), m_box(new QComboBox), m_choice(std::move(choice)) {
    m_box->setObjectName(name);
    m_box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_box->setMinimumContentsLength(10);
    setMaximumWidth(fontMetrics().averageCharWidth() * 40);
    connect(m_box, &QComboBox::activated, this, [this](int index) {
        m_choice = m_choices.at(index);
        emit changed();
    });
    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(m_title);
    layout->addWidget(m_box);
    refill();
}

void ColumnBox::setTitle(const QString& title) {
    m_title->setText(title);
    m_box->setAccessibleName(title);
}

void ColumnBox::offerNone(const QString& text) {
    m_noneText = text;
    refill();
}

void ColumnBox::setColumns(const std::vector<std::string>& names, std::optional<int> used) {
    m_names = toQStrings(names);
    m_used = used;
    refill();
}

void ColumnBox::setChoice(Choice choice) {
    m_choice = std::move(choice);
    refill();
}

void ColumnBox::chooseByNumber() {
    if (const auto column = chosenColumn())
        setChoice({std::to_string(*column + 1)});
}

std::optional<int> ColumnBox::chosenColumn() const {
    if (m_choice.column.empty() || m_choice.isNone)
        return std::nullopt;
    if (const auto name = toQString(m_choice.column); m_names.count(name) == 1)
        return static_cast<int>(m_names.indexOf(name));
    if (const auto number = parseInteger(m_choice.column))
        return *number >= 1 && *number <= m_names.size() ? std::optional(*number - 1) : std::nullopt;
    for (int column = 0; column < m_names.size(); ++column)
        if (m_names[column].compare(toQString(m_choice.column), Qt::CaseInsensitive) == 0)
            return column;
    return std::nullopt;
}

/// Its name, unless that could mean another column.
std::string ColumnBox::spellingOf(int column) const {
    const auto& name = m_names[column];
    return name.isEmpty() || m_names.count(name) > 1 ? std::to_string(column + 1) : name.toStdString();
}

void ColumnBox::refill() {
    // A file of vectors can have thousands of columns; the others can be named on the command line.
    constexpr qsizetype mostColumns = 200;
    const auto titleOf = [this](int column) {
        const auto name = m_names.value(column).simplified().left(60);
        return name.isEmpty() || name == QString::number(column + 1) ? tr("column %1").arg(column + 1) : name;
    };
    QStringList items{m_choice != Choice() ? tr("Automatic")
                                           : tr("Automatic: %1").arg(m_used ? titleOf(*m_used) : tr("none"))};
    m_choices = {{}};
    int current = 0;
    const auto add = [&](const QString& item, Choice choice, bool isCurrent) {
        current = isCurrent ? static_cast<int>(items.size()) : current;
        items << item;
        m_choices.push_back(std::move(choice));
    };
    const auto chosen = chosenColumn();
    for (int column = 0; column < std::min(m_names.size(), mostColumns); ++column)
        add(titleOf(column), {spellingOf(column)}, column == chosen);
    if (!m_noneText.isEmpty())
        add(m_noneText, {.isNone = true}, m_choice.isNone);
    if (current == 0 && !m_choice.column.empty())
        add(toQString(m_choice.column), m_choice, true);
    setChoices(m_box, items);
    m_box->setCurrentIndex(current);
}

} // namespace headscope
