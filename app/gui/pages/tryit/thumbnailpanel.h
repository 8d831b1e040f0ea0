#pragma once

#include "widgets/figures/figure.h"

#include <QWidget>

class QLabel;
class QScrollBar;

namespace headscope {

class FigureSaver;
class HeadThumbnails;

/// The thumbnails under a title and a Save button, with scroll bars.
class ThumbnailPanel : public QWidget {
    Q_OBJECT

public:
    explicit ThumbnailPanel(QWidget* parent = nullptr);

    HeadThumbnails& thumbnails() const { return *m_thumbnails; }
    /// `words` holds a saved figure's name and lines of text; without it, there is nothing to save.
    void describe(const QString& title, std::optional<Figure> words);

private:
    void followView();

    HeadThumbnails* m_thumbnails;
    QLabel* m_title;
    QScrollBar* m_across;
    QScrollBar* m_down;
    FigureSaver* m_saver;
    Figure m_words;
};

} // namespace headscope
