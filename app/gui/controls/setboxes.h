#pragma once

#include "app/gui/state/desk.h"

class QComboBox;

/// Boxes that choose which examples something runs on.
namespace headscope {

/// One that shows and sets the sample size of trials.
QComboBox* sampleBox(Desk& desk);
/// Lists the open test sets, keeps the choice if it can, and hides the box while there is only one. It emits nothing.
void listSets(QComboBox* box, const Document& document);
WorkspaceHandle chosenSet(const QComboBox* box, const Document& document);
/// What a page says that cannot work without one.
QString noTestSet();
/// As in "t5-small on newstest2013.en".
QString describeSet(const Document& document, const WorkspaceHandle& set);
/// Shows and sets the data of pruning. `use` words what is done with it, as in "Calibrate on %1".
QComboBox* calibrationBox(Document& document, const QString& name, const QString& description, const QString& use);

} // namespace headscope
