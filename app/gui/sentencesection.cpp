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

QString percent(double probability) {
    return formatNumber(100 * probability, 2) + '%';
}

/// In quotes, because a token may be a space or a line break, or differ from another by one.
QString quoteToken(const std::string& token) {
    return "“" +
           toQString(token).replace('\n', "\\n").replace('\t', "\\t").replace('\r', "\\r").replace(' ', QChar::Nbsp) +
           "”";
}

QString describeCandidates(const Prediction& prediction) {
    QStringList candidates;
    for (std::size_t rank = 0; rank < std::min(prediction.candidates.size(), prediction.probabilities.size()); ++rank)
        candidates << quoteToken(prediction.candidates[rank]) + QChar::Nbsp + percent(prediction.probabilities[rank]);
    return candidates.join(" · ");
}

QString describe(const Prediction& prediction, const WorkspaceInfo& info) {
    auto text = toQString(prediction.text);
    if (info.task == Task::CausalLanguageModelling)
        return describeCandidates(prediction);
    if (info.task == Task::MaskedLanguageModelling && !prediction.candidates.empty())
        return SentenceSection::tr("%1\nFirst mask: %2").arg(text, describeCandidates(prediction));
    if (prediction.probabilities.empty())
        return text.trimmed().isEmpty() ? SentenceSection::tr("(empty)") : text;
    const auto best = std::ranges::max_element(prediction.probabilities);
    const auto output = best - prediction.probabilities.begin();
    if (const auto& labels = info.request.data.labels; output < std::ssize(labels) && labels[output] != prediction.text)
        text = SentenceSection::tr("%1, read as %2").arg(text, toQString(labels[output]));
    return SentenceSection::tr("%1 (%2)").arg(text, percent(*best));
}

/// The engine masks something in every sentence, so an inspection shows how this model spells its mask.
QString maskTokenOf(const std::optional<Inspection>& inspection) {
    for (const char* spelling : {"[MASK]", "<mask>"})
        if (inspection && std::ranges::count(inspection->sourceTokens, spelling) > 0)
            return spelling;
    return SentenceSection::tr("the model's mask token");
}

QString outputTitleOf(Task task) {
    switch (task) {
    case Task::Classification: return SentenceSection::tr("Label");
    case Task::Translation: return SentenceSection::tr("Translation");
    case Task::CausalLanguageModelling: return SentenceSection::tr("Likeliest next tokens");
    case Task::MaskedLanguageModelling: break;
    }
    return SentenceSection::tr("Tokens for the masks");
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
      m_text(new QLineEdit), m_pair(new QLineEdit), m_maskHint(asParagraph(plainLabel({}, Tone::Muted))),
      m_before(asParagraph(plainLabel())), m_afterTitle(plainLabel({}, Tone::Muted)),
      m_after(asParagraph(plainLabel())), m_referenceTitle(plainLabel({}, Tone::Muted)),
      m_reference(asParagraph(plainLabel())), m_notes(asParagraph(plainLabel({}, Tone::Caution))),
      m_head(new QComboBox), m_attention(new AttentionView) {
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
    m_pair->setObjectName("pair");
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
    m_maskHint->setObjectName("maskHint");
    layout->addWidget(m_maskHint);
    layout->addWidget(m_list, 1);
    return picker;
}

QWidget* SentenceSection::createOutputs() {
    m_before->setObjectName("before");
    m_after->setObjectName("after");
    m_reference->setObjectName("answer");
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
    m_outputTitle = headingLabel({}, 1.1);
    m_outputTitle->setMinimumHeight(m_head->sizeHint().height());
    layout->addWidget(m_outputTitle);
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
    m_maskHint->setVisible(info.task == Task::MaskedLanguageModelling);
    m_outputTitle->setText(outputTitleOf(info.task));
    m_pair->setVisible(m_workbench.hasData() ? info.examples.front().pair.has_value()
                                             : info.task == Task::Classification);
    for (auto* edit : {m_text, m_pair})
        edit->clear();
    showAnswer({}, {});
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
    if (!example.references.empty())
        showAnswer(example.references.size() == 1 ? tr("Reference") : tr("References"),
                   toQString(join(example.references, "\n")));
    else
        showAnswer(tr("Label in the test set"), toQString(example.label));
    m_workbench.inspect({example.text, example.pair});
}

void SentenceSection::runTypedText() {
    m_list->selectionModel()->clear();
    showAnswer({}, {});
    m_workbench.inspect({m_text->text().toStdString(),
                         m_pair->text().isEmpty() ? std::nullopt : std::optional(m_pair->text().toStdString())});
}

void SentenceSection::showAnswer(const QString& title, const QString& text) {
    m_referenceTitle->setText(title);
    m_reference->setText(text);
    for (auto* label : {m_referenceTitle, m_reference})
        label->setVisible(!text.isEmpty());
}

void SentenceSection::showOutputs() {
    const auto& inspection = m_workbench.inspection();
    const auto* current = inspection && m_workbench.isInspectionCurrent() ? &*inspection : nullptr;
    const bool hasChanged = current && current->before.text != current->after.text;
    m_afterTitle->setText(tr("After: %1").arg(describeMask(m_workbench.mask())) +
                          (hasChanged ? tr(" (changed)") : QString()));
    setTone(m_afterTitle, hasChanged ? Tone::Bad : Tone::Muted);
    const auto pending = m_workbench.isInspecting() ? QString("…") : tr("Not run. Press Enter in the sentence field.");
    m_before->setText(current ? describe(current->before, *m_workbench.info()) : pending);
    m_after->setText(current ? describe(current->after, *m_workbench.info()) : pending);
    m_maskHint->setText(tr("Type %1 to place masks yourself.").arg(maskTokenOf(inspection)));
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
