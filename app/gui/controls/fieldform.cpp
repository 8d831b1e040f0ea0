#include "app/gui/controls/fieldform.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/state/paths.h"
#include "engine/core/strings.h"
#include "widgets/inputguard.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSpinBox>

namespace headscope {

FieldForm::FieldForm(const Analysis& unasked, QWidget* parent) : QWidget(parent) {
    auto* row = flowIn(this);
    const auto defaults = unasked.clone();
    for (const auto fields = defaults->boundFields(); const auto& field : fields.all()) {
        if (field.title.empty())
            continue;
        const auto& editor = m_editors[field.name] = editorFor(field);
        editor.setText(toQString(field.windowValue.empty() ? join(field.get(), ",") : field.windowValue));
        editor.widget->setObjectName(toQString(field.name));
        editor.widget->setAccessibleName(toQString(field.title));
        editor.widget->setToolTip(plainToolTip(toQString(field.help)));
        if (qobject_cast<PathField*>(editor.widget))
            editor.widget->setMinimumWidth(fontMetrics().averageCharWidth() * 52);
        auto* entry = titled(toQString(field.title), editor.widget);
        row->addWidget(entry);
        if (field.isOnlyShownIfSet)
            (m_rare[field.name] = entry)->hide();
        if (field.suits)
            m_conditional[field.name] = {entry, field.suits};
    }
}

FieldForm::Editor FieldForm::editorFor(const Field& field) {
    using Kind = Field::Kind;
    if (field.kind == Kind::Flag) {
        auto* box = new QCheckBox;
        connect(box, &QCheckBox::toggled, this, &FieldForm::changed);
        return {box, [box] { return box->isChecked() ? "true" : "false"; },
                [box](const QString& text) { box->setChecked(text == "true"); }};
    }
    if (field.kind == Kind::Choice) {
        auto* box = new QComboBox;
        box->addItems(toQStrings(field.choices));
        connect(box, &QComboBox::currentIndexChanged, this, &FieldForm::changed);
        return {box, [box] { return box->currentText(); }, [box](const QString& text) { box->setCurrentText(text); }};
    }
    if (field.kind == Kind::Count) {
        auto* box = new QSpinBox;
        box->setRange(field.lowest - (field.unsetTitle.empty() ? 0 : 1), field.highest);
        box->setSpecialValueText(toQString(field.unsetTitle));
        connect(box, &QSpinBox::valueChanged, this, &FieldForm::changed);
        return {
            box,
            [box, lowest = field.lowest] { return box->value() < lowest ? QString() : QString::number(box->value()); },
            [box](const QString& text) { box->setValue(text.isEmpty() ? box->minimum() : text.toInt()); }};
    }
    if (field.kind == Kind::Input || field.kind == Kind::Folder) {
        auto* path = new PathField(toQString(field.name),
                                   field.kind == Kind::Input ? QFileDialog::ExistingFile : QFileDialog::Directory,
                                   toQString(field.help).section(QRegularExpression(R"([,;]| \()"), 0, 0));
        path->edit()->setMinimumWidth(fontMetrics().horizontalAdvance(path->edit()->placeholderText()) + spacing::wide);
        const auto text = [path] { return fromPath(toPath(path->text())); };
        connect(path->edit(), &QLineEdit::textChanged, this, [this, path, text] {
            setInputFiles(path, {text()});
            emit changed();
        });
        return {path, text, [path](const QString& name) { path->edit()->setText(name); }};
    }
    auto* line = new QLineEdit;
    line->setFixedWidth(fontMetrics().averageCharWidth() * (field.kind == Kind::Number || field.isShort ? 11
                                                            : field.placeholder == "TEXT"               ? 50
                                                                                                        : 26));
    line->setPlaceholderText(toQString(field.unsetTitle));
    connect(line, &QLineEdit::textChanged, this, &FieldForm::changed);
    connect(line, &QLineEdit::returnPressed, this, &FieldForm::submitted);
    line->setMaxLength(std::numeric_limits<int>::max());
    return {line, [line] { return line->text(); }, [line](const QString& text) { line->setText(text); }};
}

void FieldForm::fill(Analysis& question) const {
    GivenOptions given;
    for (const auto& [option, editor] : m_editors)
        if (const auto text = editor.text();
            !text.isEmpty() && (!m_conditional.contains(option) || !m_conditional.at(option).first->isHidden()))
            given[option] = {text.toStdString()};
    question.boundFields().set(given);
}

void FieldForm::suit(const WorkspaceInfo& info) {
    for (const auto& [option, entry] : m_conditional)
        entry.first->setVisible(entry.second(info));
}

void FieldForm::showOptionsOf(const Analysis& result) {
    auto values = result.clone()->boundFields().values();
    for (const auto& [option, editor] : m_editors)
        editor.setText(toQString(join(values[option], ",")));
    for (const auto& [option, entry] : m_rare)
        entry->setVisible(!values[option].empty());
}

} // namespace headscope
