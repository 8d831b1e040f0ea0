#pragma once

#include <QThreadPool>
#include <QToolButton>

namespace headscope {

class SentenceModel;

/// A button that saves the table as it is filtered and sorted, and for the per-class figures. It writes on another
/// thread, and finishes before it is destroyed.
class SentenceSaver : public QToolButton {
    Q_OBJECT

public:
    enum class Content { Rows, Classes };

    explicit SentenceSaver(const SentenceModel& model, QWidget* parent = nullptr);

    void save(Content content, const QString& path);

signals:
    void savedPartial(const QString& message);
    void failed(const QString& message);

private:
    void askForFile(Content content);

    const SentenceModel& m_model;
    QThreadPool m_writer;
};

} // namespace headscope
