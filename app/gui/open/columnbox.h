#pragma once

#include <QWidget>
#include <optional>

class QComboBox;
class QLabel;

namespace headscope {

/// Chooses the column of a table that plays one role, or leaves that to its name.
class ColumnBox : public QWidget {
    Q_OBJECT

public:
    struct Choice {
        /// A name, or a number counted from 1. Empty: automatic.
        std::string column;
        bool isNone = false;
        bool operator==(const Choice&) const = default;
    };

    ColumnBox(const QString& name, Choice choice, QWidget* parent = nullptr);

    void setTitle(const QString& title);
    /// Adds the choice of no column at all.
    void offerNone(const QString& text);
    /// `used` is the column that has the role under the current choice.
    void setColumns(const std::vector<std::string>& names, std::optional<int> used);

    const Choice& choice() const { return m_choice; }
    void setChoice(Choice choice);
    /// Keeps the chosen column, but no longer by its name.
    void chooseByNumber();

signals:
    /// By the user only.
    void changed();

private:
    void refill();
    std::optional<int> chosenColumn() const;
    std::string spellingOf(int column) const;

    QLabel* m_title;
    QComboBox* m_box;
    QString m_noneText;
    QStringList m_names;
    std::optional<int> m_used;
    Choice m_choice;
    /// One for each item of the box.
    std::vector<Choice> m_choices;
};

} // namespace headscope
