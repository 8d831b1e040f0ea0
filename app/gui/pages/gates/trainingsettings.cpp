#include "app/gui/pages/gates/trainingsettings.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/state/paths.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

namespace headscope {

TrainingSettings::TrainingSettings(QWidget* parent)
    : QDialog(parent), m_batchTokens(new QSpinBox), m_rate(new QDoubleSpinBox), m_precision(new QComboBox),
      m_folder(new PathField("trainingFolder", QFileDialog::Directory,
                             tr("Default: one for these settings, among Headscope's data"))),
      m_parses(new PathField("trainingParses", QFileDialog::ExistingFile,
                             tr("A CoNLL-U file, to find syntactic roles too"))) {
    setWindowTitle(tr("Training settings"));
    m_batchTokens->setObjectName("batchTokens");
    m_batchTokens->setRange(16, 1'000'000);
    m_batchTokens->setSingleStep(512);
    m_batchTokens->setValue(GatesRequest::defaultBatchTokens);
    m_rate->setLocale(QLocale::c());
    m_rate->setDecimals(4);
    m_rate->setRange(0.0001, 0.1);
    m_rate->setSingleStep(0.0005);
    m_rate->setValue(GatesRequest().relativeRate);
    m_rate->setToolTip(tr("At its peak, as a share of each tensor's root mean square"));
    // In the order of TrainingPrecision.
    m_precision->addItems({tr("bf16 on a GPU, fp32 on the CPU"), tr("fp32"), tr("bf16")});
    m_precision->setToolTip(tr("Of the matrix products. On a CPU, bf16 pays only with AVX512-BF16 or AMX."));

    auto* rows = new FieldRows;
    rows->addRow(tr("&Tokens for each step"), m_batchTokens);
    rows->addRow(tr("&Learning rate"), m_rate);
    rows->addRow(tr("&Precision"), m_precision);
    rows->addRow(tr("&Folder for checkpoints"), m_folder);
    rows->addRow(tr("Parsed &sentences"), m_parses);
    auto* buttons = buttonsOf(this, QDialogButtonBox::Close);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(rows);
    layout->addWidget(buttons);
    setMinimumWidth(fontMetrics().averageCharWidth() * 100);

    connect(m_batchTokens, &QSpinBox::valueChanged, this, &TrainingSettings::changed);
    connect(m_rate, &QDoubleSpinBox::valueChanged, this, &TrainingSettings::changed);
    connect(m_precision, &QComboBox::activated, this, &TrainingSettings::changed);
    for (const auto* field : {m_folder, m_parses})
        connect(field->edit(), &QLineEdit::textChanged, this, &TrainingSettings::changed);
}

void TrainingSettings::fill(GatesRequest& request) const {
    request.training.batchTokens = m_batchTokens->value();
    request.training.precision = static_cast<TrainingPrecision>(m_precision->currentIndex());
    request.training.folder = toPath(m_folder->text());
    request.relativeRate = m_rate->value();
    request.conllu = toPath(m_parses->text());
}

} // namespace headscope
