#include "app/gui/open/datafields.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/open/columnbox.h"
#include "app/gui/open/filedrop.h"
#include "app/gui/open/labeltable.h"
#include "app/gui/open/parallelfiles.h"
#include "app/gui/open/previewtable.h"
#include "app/gui/open/referencelist.h"
#include "app/gui/state/paths.h"
#include "widgets/controlnames.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>

namespace headscope {
namespace {

constexpr std::array headerRows{HeaderRow::Detect, HeaderRow::Present, HeaderRow::Absent};

} // namespace

DataFields::DataFields(const QString& title, const DataOptions& previous, FieldRows& form, QBoxLayout& below,
                       QObject* parent)
    : QObject(parent), m_form(form),
      m_path(new PathField("data", QFileDialog::ExistingFile,
                           tr("A table or text file, a folder, or a Hub data set as owner/name:split"))),
      m_references(new ReferenceList), m_textColumn(new ColumnBox("textColumn", {previous.textColumn})),
      m_pairColumn(new ColumnBox("pairColumn", {previous.pairColumn})),
      m_answerColumn(new ColumnBox("answerColumn", {previous.labelColumn, previous.ignoresAnswers})),
      m_rightColumn(new ColumnBox("rightColumn", {previous.rightColumn, previous.ignoresAnswers})),
      m_wrongColumn(new ColumnBox("wrongColumn", {previous.wrongColumn})),
      m_corruptedColumn(new ColumnBox("corruptedColumn", {previous.corruptedColumn})), m_header(new QComboBox),
      m_encoding(editableBox("encoding", toQString(previous.encoding), "UTF-8")), m_table(new PreviewTable),
      m_labels(new LabelTable), m_status(asParagraph(plainLabel())) {
    m_path->edit()->setText(fromPath(previous.path));
    m_takesAnswerFile = !previous.references.empty() && previous.references.front().extension() == ".lst";
    for (const auto& reference : previous.references)
        m_references->addPaths({fromPath(reference)});
    m_labels->setMapping(previous.labels);
    m_status->setObjectName("dataStatus");
    m_reading = createReadingRow(previous);

    form.addRow(title, m_path);
    form.addRow(tr("&References"), m_references);
    below.addWidget(m_reading);
    auto* tables = new QHBoxLayout;
    below.addLayout(tables, 1);
    tables->addWidget(m_table, 2);
    tables->addWidget(m_labels, 1);
    below.addWidget(m_status);

    connect(m_path->edit(), &QLineEdit::textChanged, this, &DataFields::forgetReading);
    connect(m_references, &ReferenceList::changed, this, &DataFields::changed);
    connect(m_references, &ReferenceList::swapClicked, this, [this](int index) {
        auto references = m_references->paths();
        const auto source = std::exchange(references[index], m_path->text());
        references.removeAll(QString());
        setFiles(source, references);
    });
}

std::array<ColumnBox*, 6> DataFields::columnBoxes() const {
    return {m_textColumn, m_pairColumn, m_answerColumn, m_rightColumn, m_wrongColumn, m_corruptedColumn};
}

QWidget* DataFields::createReadingRow(const DataOptions& previous) {
    m_pairColumn->setTitle(tr("Second text"));
    m_answerColumn->offerNone(tr("None: compare with original"));
    m_rightColumn->setTitle(tr("Right answer"));
    m_rightColumn->offerNone(tr("None: score the text itself"));
    m_wrongColumn->setTitle(tr("Wrong answer"));
    m_corruptedColumn->setTitle(tr("Corrupted prompt"));
    m_header->setObjectName("header");
    m_header->addItems({tr("Automatic"), tr("Column names"), tr("An example")});
    m_header->setCurrentIndex(static_cast<int>(std::ranges::find(headerRows, previous.header) - headerRows.begin()));
    setChoices(m_encoding, {"", "UTF-8", "UTF-16LE", "UTF-16BE", "windows-1252", "windows-1250", "windows-1251",
                            "ISO-8859-1", "GB18030", "Big5", "Shift_JIS", "EUC-KR"});

    auto* reading = new QWidget;
    auto* row = rowIn(reading);
    for (auto* box : columnBoxes()) {
        connect(box, &ColumnBox::changed, this, &DataFields::changed);
        row->addWidget(box, 3);
    }
    row->addStretch();
    for (const auto& [title, box] : {std::pair{tr("First row"), m_header}, {tr("Encoding"), m_encoding}}) {
        box->setAccessibleName(title);
        auto* column = new QVBoxLayout;
        column->setSpacing(spacing::tight);
        column->addWidget(plainLabel(title, Tone::Muted));
        column->addWidget(box);
        row->addLayout(column);
    }
    connect(m_encoding, &QComboBox::editTextChanged, this, &DataFields::changed);
    connect(m_header, &QComboBox::currentIndexChanged, this, [this] {
        // The columns' names come and go with the header.
        for (auto* box : columnBoxes())
            box->chooseByNumber();
        emit changed();
    });
    return reading;
}

void DataFields::setFiles(const QString& data, const QStringList& references) {
    m_path->edit()->setText(data);
    m_references->setPaths(references);
}

void DataFields::acceptDrops() {
    acceptFileDrops(m_references, [this](const QStringList& paths) { m_references->addPaths(paths); });
}

void DataFields::forgetLabels() {
    m_labels->setMapping({});
}

/// What was chosen for one file would misread another.
void DataFields::forgetReading() {
    for (auto* box : columnBoxes())
        box->setChoice({});
    m_header->setCurrentIndex(0);
    m_encoding->clearEditText();
    emit changed();
}

void DataFields::showPreview(const std::optional<ModelPreview>& model, const Preview<DataPreview>& preview) {
    m_task = model ? model->task : nullptr;
    const DataPreview nothing;
    const auto& data = preview.result ? *preview.result : nothing;
    const bool hasReferences = !m_references->paths().isEmpty();
    // PIQA's answers are in a file of their own.
    const bool lacksAnswers = has(&TaskKind::predictsNextToken) && data.problem.find("(--ref)") != std::string::npos;
    const bool needsReferences = lacksAnswers || (has(&TaskKind::hasReferences) && data.columns.size() <= 1);
    if (!preview.isPending && preview.result)
        m_takesAnswerFile = has(&TaskKind::predictsNextToken) && (lacksAnswers || (m_takesAnswerFile && hasReferences));
    m_form.setRowVisible(m_references, needsReferences || (hasReferences && takesReferences()));
    m_references->offer(needsReferences ? translationsBeside(fromPath(toPath(m_path->text()))) : QStringList());
    m_reading->setVisible(!m_path->text().isEmpty());
    showColumns(data);

    m_table->showRows(data, m_task, hasReferences && data.answerColumn && has(&TaskKind::hasReferences));
    m_table->setEnabled(!preview.isPending);
    const bool hasLabels =
        (has(&TaskKind::tags) ? !data.labels.empty() : has(&TaskKind::hasLabels) && data.answerColumn) &&
        !m_answerColumn->choice().isNone;
    m_labels->setVisible(hasLabels);
    if (hasLabels)
        m_labels->setNames(model->labels, data.labels);
    showStatus(preview);
}

void DataFields::showColumns(const DataPreview& data) {
    const bool isTable =
        m_task && data.columns.size() > 1 && (!has(&TaskKind::hasReferences) || m_references->paths().isEmpty());
    const auto show = [&](ColumnBox* box, std::optional<int> column, bool applies) {
        box->setColumns(data.columns, m_task ? column : std::nullopt);
        box->setVisible(applies && (isTable || box->choice() != ColumnBox::Choice()));
    };
    show(m_textColumn, data.textColumn, true);
    show(m_pairColumn, data.pairColumn, mayHave(&TaskKind::takesPairs));
    show(m_answerColumn, data.answerColumn, mayHaveAnswers());
    // Until the task is known, one box stands for the choice of no answers.
    const bool ignoresAnswers = m_rightColumn->choice().isNone;
    show(m_rightColumn, data.answerColumn, mayHaveContrasts() && (m_task || !ignoresAnswers));
    show(m_wrongColumn, data.wrongColumn, mayHaveContrasts() && !ignoresAnswers);
    show(m_corruptedColumn, data.corruptedColumn, mayHaveContrasts() && !ignoresAnswers && data.layoutColumns.empty());
    m_textColumn->setTitle(m_task && data.wrongColumn ? tr("Prompt") : tr("Text"));
    // Lines that seem to hold labels are refused until the user says that they do not.
    if (has(&TaskKind::hasLabels) && !data.problem.empty() && !data.rows.empty())
        m_answerColumn->show();
    m_answerColumn->setTitle(has(&TaskKind::hasReferences)      ? tr("Reference")
                             : m_task && m_task->makesNumbers() ? tr("Score")
                                                                : tr("Label"));
}

void DataFields::showStatus(const Preview<DataPreview>& preview) {
    const auto say = [this](const QString& text, Tone tone) {
        m_status->setText(withControlNames(text));
        setTone(m_status, tone);
    };
    const auto& data = preview.result;
    if (preview.isPending)
        return say(tr("Reading the file…"), Tone::Muted);
    if (!preview.refusal.isEmpty())
        return say(preview.refusal, Tone::Bad);
    if (!data)
        return say(tr("Without a test set you can try texts, look at attention and export, but not measure."),
                   Tone::Muted);
    if (!m_task && !data->rows.empty())
        return say(tr("How the file is read depends on the model."), Tone::Muted);
    if (!data->problem.empty())
        return say(toQString(data->problem), Tone::Bad);
    QStringList parts{toQString(data->summary)};
    parts += toQStrings(data->notes);
    say(parts.join(' '), parts.size() > 1 ? Tone::Caution : Tone::Good);
}

void DataFields::fill(DataOptions& options) const {
    const auto before = options;
    const auto answer = mayHaveAnswers() ? m_answerColumn->choice() : ColumnBox::Choice();
    options.path = toPath(m_path->text());
    if (!options.path.has_filename())
        options.path = options.path.parent_path();
    options.references.clear();
    if (takesReferences())
        for (const auto& reference : m_references->paths())
            options.references.push_back(toPath(reference));
    options.textColumn = m_textColumn->choice().column;
    options.pairColumn = mayHave(&TaskKind::takesPairs) ? m_pairColumn->choice().column : std::string();
    options.labelColumn = answer.column;
    const auto right = mayHaveContrasts() ? m_rightColumn->choice() : ColumnBox::Choice();
    const bool readsContrasts = mayHaveContrasts() && !right.isNone;
    options.rightColumn = right.column;
    options.wrongColumn = readsContrasts ? m_wrongColumn->choice().column : std::string();
    options.corruptedColumn = readsContrasts ? m_corruptedColumn->choice().column : std::string();
    options.ignoresAnswers = mayHaveAnswers() ? answer.isNone : right.isNone;
    options.labels = (mayHave(&TaskKind::hasLabels) || has(&TaskKind::tags)) && !answer.isNone
                         ? m_labels->mapping()
                         : std::vector<std::string>();
    options.header = headerRows.at(m_header->currentIndex());
    options.encoding = m_encoding->currentText().trimmed().toStdString();
    // How an old study read its files says nothing of others.
    if (options.path != before.path || options.references != before.references || options.encoding != before.encoding) {
        options.windows1252Files.clear();
        options.isTakenAsIs = false;
    }
}

} // namespace headscope
