#include "app/gui/open/labeltable.h"

#include "engine/core/strings.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QTableWidget>

namespace headscope {
namespace {

constexpr int labelColumn = 1;

/// Makes a box only for the cell in hand: a box in each of 77 rows would catch the wheel as the table scrolls.
class LabelDelegate : public QStyledItemDelegate {
public:
    LabelDelegate(const QStringList& labels, QObject* parent) : QStyledItemDelegate(parent), m_labels(labels) {}

private:
    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem&, const QModelIndex&) const override {
        auto* box = editableBox("label", {}, LabelTable::tr("Choose or type"));
        box->setParent(parent);
        box->setMaxVisibleItems(20);
        setChoices(box, m_labels);
        connect(box, &QComboBox::activated, this,
                [delegate = const_cast<LabelDelegate*>(this), box] { emit delegate->commitData(box); });
        return box;
    }

    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (option->text.isEmpty()) {
            option->text = LabelTable::tr("Choose…");
            option->palette.setColor(QPalette::Text, colourOf(Tone::Muted, option->palette));
        }
    }

    const QStringList& m_labels;
};

bool isSameLabel(const QString& first, const QString& second) {
    const auto number = parseNumber(first.toStdString());
    return number ? number == parseNumber(second.toStdString()) : first.compare(second, Qt::CaseInsensitive) == 0;
}

} // namespace

LabelTable::LabelTable(QWidget* parent)
    : QWidget(parent), m_table(new QTableWidget(0, 2)), m_status(asParagraph(plainLabel())),
      m_sort(new QPushButton(tr("A–Z"))), m_reset(new QPushButton(tr("Reset"))) {
    m_table->setObjectName("labels");
    m_table->setAccessibleName(tr("The data's label for each model output"));
    m_table->setHorizontalHeaderLabels({tr("Model output"), tr("Label in the data")});
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    m_table->horizontalHeader()->setSectionsClickable(false);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().lineSpacing() + 10);
    m_table->setWordWrap(false);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setEditTriggers(QAbstractItemView::AllEditTriggers);
    m_table->setTabKeyNavigation(false);
    m_table->setItemDelegateForColumn(labelColumn, new LabelDelegate(m_dataLabels, this));
    connect(m_table, &QTableWidget::itemChanged, this, &LabelTable::assign);
    m_status->setObjectName("labelStatus");
    m_reset->setObjectName("resetLabels");
    m_reset->setToolTip(tr("Match labels by name or number again"));
    connect(m_reset, &QPushButton::clicked, this, [this] { setMapping({}); });

    m_sort->setObjectName("sortLabels");
    m_sort->setToolTip(tr("Give the outputs the data's labels in sorted order, as a label encoder does"));
    connect(m_sort, &QPushButton::clicked, this, [this] {
        m_chosen = m_dataLabels;
        refresh();
    });

    auto* footer = new QHBoxLayout;
    footer->addWidget(m_status, 1);
    for (auto* button : {m_sort, m_reset}) {
        button->setAutoDefault(false);
        button->setFixedWidth(fontMetrics().horizontalAdvance(m_reset->text()) + 20);
        footer->addWidget(button);
    }
    auto* layout = columnIn(this);
    layout->addWidget(m_table, 1);
    layout->addLayout(footer);
}

void LabelTable::setNames(const std::vector<std::string>& outputs, const std::vector<std::string>& dataLabels) {
    if (m_outputs == toQStrings(outputs) && m_dataLabels == toQStrings(dataLabels))
        return;
    m_outputs = toQStrings(outputs);
    m_dataLabels = toQStrings(dataLabels);
    m_table->setRowCount(0);
    refresh();
}

void LabelTable::setMapping(const std::vector<std::string>& labels) {
    m_chosen = toQStrings(labels);
    refresh();
}

std::vector<std::string> LabelTable::mapping() const {
    std::vector<std::string> labels;
    for (int output = 0; output < m_chosen.size(); ++output) {
        // An output that the data never names still needs a label of its own.
        const auto label = m_chosen[output].isEmpty() ? tr("(output %1)").arg(output) : m_chosen[output];
        labels.push_back(label.toStdString());
    }
    return labels;
}

QStringList LabelTable::shownLabels() const {
    auto labels = m_chosen;
    labels.resize(m_outputs.size());
    if (!m_chosen.isEmpty())
        return labels;
    for (const auto& label : m_dataLabels) {
        // A number is an output's index, whatever the outputs are called.
        const auto number = parseNumber(label.toStdString());
        for (int output = 0; output < m_outputs.size(); ++output)
            if (number ? *number == output : label.compare(m_outputs[output], Qt::CaseInsensitive) == 0)
                labels[output] = label;
    }
    return labels;
}

void LabelTable::assign(const QTableWidgetItem* item) {
    auto labels = shownLabels();
    const auto label = item->text().trimmed();
    if (item->column() != labelColumn || label == labels[item->row()])
        return;
    // The output that had this label takes the one given up, so that no label has two.
    if (const auto holder = labels.indexOf(label); holder >= 0 && !label.isEmpty())
        labels[holder] = labels[item->row()];
    labels[item->row()] = label;
    m_chosen = labels;
    refresh();
}

void LabelTable::refresh() {
    const auto labels = shownLabels();
    const QSignalBlocker notTheUser(m_table);
    m_table->setRowCount(static_cast<int>(m_outputs.size()));
    for (int output = 0; output < m_outputs.size(); ++output) {
        if (!m_table->item(output, 0)) {
            auto* name = new QTableWidgetItem(tr("%1: %2").arg(output).arg(m_outputs[output]));
            name->setFlags(Qt::ItemIsEnabled);
            name->setToolTip(plainToolTip(name->text()));
            m_table->setItem(output, 0, name);
            m_table->setItem(output, labelColumn, new QTableWidgetItem);
        }
        m_table->item(output, labelColumn)->setText(labels[output]);
    }

    auto unmatched = m_dataLabels;
    unmatched.removeIf([&](const QString& label) {
        return std::ranges::any_of(labels, [&](const QString& shown) { return isSameLabel(label, shown); });
    });
    m_sort->setEnabled(m_dataLabels.size() == m_outputs.size());
    m_reset->setEnabled(!m_chosen.isEmpty());
    setTone(m_status, unmatched.isEmpty() ? Tone::Muted : Tone::Caution);
    m_status->setToolTip(unmatched.isEmpty() ? QString() : "<p>" + unmatched.join(", ").toHtmlEscaped() + "</p>");
    if (!unmatched.isEmpty())
        m_status->setText(tr("Unmatched labels: %1").arg(unmatched.size()));
    else
        m_status->setText(m_chosen.isEmpty() ? tr("Matched by name or number") : tr("As you chose"));
}

} // namespace headscope
