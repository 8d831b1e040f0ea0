#include "app/gui/pages/examples/sentencesaver.h"

#include "app/gui/pages/examples/sentencemodel.h"
#include "app/gui/state/paths.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/inputguard.h"
#include "widgets/look.h"
#include "widgets/symbols.h"

#include <QFileDialog>
#include <QMenu>

namespace headscope {

SentenceSaver::SentenceSaver(const SentenceModel& model, QWidget* parent) : QToolButton(parent), m_model(model) {
    m_writer.setMaxThreadCount(1);
    setText(tr("Table"));
    setIcon(symbol("data"));
    setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setAutoRaise(true);
    setPopupMode(InstantPopup);
    setMenu(new QMenu(this));
    menu()->addAction(tr("Save the table as CSV…"), this, [this] { askForFile(Content::Rows); });
    auto* classes =
        menu()->addAction(tr("Save the per-class figures as CSV…"), this, [this] { askForFile(Content::Classes); });
    connect(&model, &SentenceModel::updated, this, [this, classes] {
        setEnabled(m_model.table().size() > 0);
        classes->setVisible(!m_model.classFigures().empty());
    });
}

void SentenceSaver::askForFile(Content content) {
    auto* dialog = new QFileDialog(this, tr("Save as CSV"), {}, tr("CSV (*.csv)"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("csv");
    dialog->selectFile(content == Content::Rows ? "sentences.csv" : "classes.csv");
    connect(dialog, &QFileDialog::fileSelected, this, [this, content](const QString& path) { save(content, path); });
    dialog->open();
}

void SentenceSaver::save(Content content, const QString& path) {
    try {
        requireNoInput(this, path);
    } catch (const InputError& error) {
        emit failed(error.what());
        return;
    }
    m_writer.start(
        [this, content, path, table = m_model.table(), query = m_model.query(), caveat = windowCaveat(this)] {
            try {
                saveText(toPath(path),
                         toCsv(content == Content::Rows ? table.csvOf(arrange(table, query)) : classCsvOf(table)));
                if (!caveat.isEmpty())
                    emit savedPartial(path + ": " + caveat);
                else if (!table.isComplete())
                    emit savedPartial(tr("%1 is partial: %2 of %3 examples were done.")
                                          .arg(path, formatCount(table.done()), formatCount(table.size())));
            } catch (const std::exception& error) {
                emit failed(error.what());
            }
        });
}

} // namespace headscope
