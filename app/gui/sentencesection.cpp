#include "app/gui/sentencesection.h"

#include "app/gui/examplelistmodel.h"
#include "engine/core/strings.h"
#include "widgets/attentionview.h"
#include "widgets/look.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QScrollArea>
#include <QSplitter>

namespace headscope {
namespace {

QString describe(const Prediction& prediction) {
    const auto text = toQString(prediction.text);
    if (prediction.probabilities.empty())
        return text.trimmed().isEmpty() ? SentenceSection::tr("(empty)") : text;
    return SentenceSection::tr("%1 (%2%)").arg(text, formatNumber(100 * std::ranges::max(prediction.probabilities), 2));
}

QVBoxLayout* column(QWidget* owner) {
    auto* layout = new QVBoxLayout(owner);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    return layout;
}

} // namespace

SentenceSection::SentenceSection(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_examples(new ExampleListModel(this)), m_list(new QListView),
      m_text(new QLineEdit), m_pair(new QLineEdit), m_before(asParagraph(plainLabel())),
      m_afterTitle(plainLabel({}, Tone::Muted)), m_after(asParagraph(plainLabel())),
      m_referenceTitle(plainLabel({}, Tone::Muted)), m_reference(asParagraph(plainLabel())),
      m_notes(asParagraph(plainLabel({}, Tone::Caution))), m_head(new QComboBox), m_attention(new AttentionView) {
    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(14);
    splitter->addWidget(createPicker());
    splitter->addWidget(createOutputs());
    splitter->addWidget(createAttention());
    splitter->setSizes({3000, 2600, 4400});
    column(this)->addWidget(splitter);

    connect(&workbench, &Workbench::opened, this, &SentenceSection::showWorkspace);
    connect(&workbench, &Workbench::inspectionChanged, this, &SentenceSection::showOutputs);
    connect(&workbench, &Workbench::inspectionChanged, this, &SentenceSection::showAttention);
    connect(&workbench, &Workbench::currentHeadChanged, this, &SentenceSection::showAttention);
}

QWidget* SentenceSection::createPicker() {
    m_text->setObjectName("sentence");
    m_text->setPlaceholderText(tr("Type a sentence and press Enter, or pick one below"));
    m_pair->setPlaceholderText(tr("Second text"));
    m_list->setAccessibleName(tr("Test set"));
    m_list->setModel(m_examples);
    m_list->setUniformItemSizes(true);
    m_list->setLayoutMode(QListView::Batched);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(m_list->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid())
            pick(index.row());
    });
    auto* picker = new QWidget;
    auto* layout = column(picker);
    for (auto* edit : {m_text, m_pair}) {
        edit->setAccessibleName(edit->placeholderText());
        connect(edit, &QLineEdit::returnPressed, this, &SentenceSection::runTypedText);
        layout->addWidget(edit);
    }
    layout->addWidget(m_list, 1);
    return picker;
}

QWidget* SentenceSection::createOutputs() {
    m_before->setObjectName("before");
    m_after->setObjectName("after");
    auto* texts = new QWidget;
    auto* textLayout = column(texts);
    textLayout->setSpacing(1);
    for (const auto& [title, text] : {std::pair{plainLabel(tr("Before: the original model"), Tone::Muted), m_before},
                                      {m_afterTitle, m_after},
                                      {m_referenceTitle, m_reference}}) {
        textLayout->addWidget(title);
        textLayout->addWidget(text);
        textLayout->addSpacing(9);
    }
    textLayout->addWidget(m_notes);
    textLayout->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(texts);

    auto* outputs = new QWidget;
    auto* layout = column(outputs);
    auto* heading = headingLabel(tr("Output"), 1.1);
    heading->setMinimumHeight(m_head->sizeHint().height());
    layout->addWidget(heading);
    layout->addWidget(scroller, 1);
    return outputs;
}

QWidget* SentenceSection::createAttention() {
    m_head->setAccessibleName(tr("Head whose attention is shown"));
    m_head->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_head, &QComboBox::activated, this,
            [this](int index) { m_workbench.setCurrentHead(m_workbench.info()->layout.heads().at(index)); });
    auto* heading = new QHBoxLayout;
    heading->setSpacing(8);
    heading->addWidget(headingLabel(tr("Attention of"), 1.1));
    heading->addWidget(m_head);
    heading->addWidget(plainLabel(tr("each row attends to the columns"), Tone::Muted), 1);
    auto* attention = new QWidget;
    auto* layout = column(attention);
    layout->setSpacing(0);
    layout->addLayout(heading);
    layout->addWidget(m_attention, 1);
    return attention;
}

void SentenceSection::showWorkspace() {
    const auto& info = *m_workbench.info();
    m_head->clear();
    for (const auto head : info.layout.heads())
        m_head->addItem(toQString(head.name()));
    m_pair->setVisible(m_workbench.hasData() && info.examples.front().pair);
    for (auto* edit : {m_text, m_pair})
        edit->clear();
    m_referenceTitle->clear();
    m_reference->clear();
    m_examples->setExamples(&info.examples);
    m_list->setCurrentIndex(m_examples->index(0));
}

void SentenceSection::pick(int row) {
    const auto& info = *m_workbench.info();
    const auto& example = info.examples.at(row);
    m_text->setText(toQString(example.text));
    m_pair->setText(toQString(example.pair.value_or("")));
    for (auto* edit : {m_text, m_pair})
        edit->setCursorPosition(0);
    const bool translates = info.task == Task::Translation;
    m_referenceTitle->setText(translates ? tr("Reference") : tr("Label in the test set"));
    m_reference->setText(toQString(translates ? join(example.references, "\n") : example.label));
    m_workbench.inspect(example.text, example.pair);
}

void SentenceSection::runTypedText() {
    m_list->selectionModel()->clear();
    m_referenceTitle->clear();
    m_reference->clear();
    m_workbench.inspect(m_text->text().toStdString(),
                        m_pair->text().isEmpty() ? std::nullopt : std::optional(m_pair->text().toStdString()));
}

void SentenceSection::showOutputs() {
    const auto& inspection = m_workbench.inspection();
    const auto* current = inspection && m_workbench.isInspectionCurrent() ? &*inspection : nullptr;
    const bool hasChanged = current && current->before.text != current->after.text;
    m_afterTitle->setText(tr("After: %1").arg(describeMask(m_workbench.mask())) +
                          (hasChanged ? tr(" (changed)") : QString()));
    setTone(m_afterTitle, hasChanged ? Tone::Bad : Tone::Muted);
    const auto pending = m_workbench.isInspecting() ? QString("…") : tr("Not run. Press Enter in the sentence field.");
    m_before->setText(current ? describe(current->before) : pending);
    m_after->setText(current ? describe(current->after) : pending);
    m_notes->setText(current ? toQString(join(current->notes, "\n")) : QString());
}

void SentenceSection::showAttention() {
    const auto head = m_workbench.currentHead();
    m_head->setCurrentText(toQString(head.name()));
    m_attention->setStale(!m_workbench.isInspectionCurrent());
    if (const auto& inspection = m_workbench.inspection())
        m_attention->showHead(*inspection, head);
    else
        m_attention->clear();
}

} // namespace headscope
