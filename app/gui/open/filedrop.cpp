#include "app/gui/open/filedrop.h"

#include <QDir>
#include <QDropEvent>
#include <QLineEdit>
#include <QMimeData>
#include <QRegularExpression>

namespace headscope {
namespace {

class DropFilter : public QObject {
public:
    DropFilter(QWidget* owner, std::function<void(const QStringList&)> receive)
        : QObject(owner), m_receive(std::move(receive)) {}

private:
    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove && event->type() != QEvent::Drop)
            return false;
        auto* drop = static_cast<QDropEvent*>(event);
        QStringList paths;
        for (const auto& url : drop->mimeData()->urls())
            if (url.isLocalFile())
                paths << QDir::cleanPath(url.toLocalFile());
        if (paths.isEmpty())
            return false;
        // Accepting a proposed move would let the file manager delete the files.
        drop->setDropAction(Qt::CopyAction);
        drop->setAccepted(drop->dropAction() != Qt::MoveAction);
        if (event->type() == QEvent::Drop)
            m_receive(paths);
        return true;
    }

    std::function<void(const QStringList&)> m_receive;
};

bool matches(const QFileInfo& file, const QString& pattern) {
    return file.fileName().contains(QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption));
}

/// As the datasets library saves one, or as the Hub keeps it.
bool isDataFolder(const QDir& folder) {
    const QStringList signs{"dataset_dict.json", "dataset_info.json", "*.parquet", "*.arrow"};
    return !folder.exists("config.json") && !folder.exists("adapter_config.json") &&
           !(folder.entryList(signs) + QDir(folder.filePath("data")).entryList(signs)).isEmpty();
}

/// The model that a path stands for, or nothing. Test sets are often kept in a model's folder, so names decide.
QString modelOf(const QFileInfo& file) {
    if (file.isDir())
        return isDataFolder(file.filePath()) ? QString() : file.filePath();
    const bool isInModel = file.dir().exists("config.json") || file.dir().exists("adapter_config.json");
    if (matches(file, R"(\.(safetensors|bin|pth?|ckpt|gguf|onnx|h5|msgpack|npz|model|spm)$)"))
        return isInModel ? file.path() : file.filePath();
    const bool isCompanion =
        matches(file, R"(^(.*config|.*\.index|tokenizer|.*vocab|.*_tokens.*|trainer_state|.*_results)\.json$)") ||
        matches(file, R"(^(vocab|merges)\.txt$|\.(md|jinja)$)");
    return isInModel && isCompanion ? file.path() : QString();
}

/// Lowest for a name such as "test.src" or "news.en-de.en", highest for "test.ref1".
int referenceLikeness(const QString& path) {
    const QFileInfo file(path);
    if (matches(file, R"((^|[^a-z])(refs?|references?|tgt|trg|targets?)([^a-z]|$))"))
        return 2;
    return matches(file, R"((^|[^a-z])(src|sources?)([^a-z]|$)|\b([a-z]{2,3})-[a-z]{2,3}\.\4$)") ? 0 : 1;
}

} // namespace

void acceptFileDrops(QWidget* widget, std::function<void(const QStringList&)> receive) {
    auto* filter = new DropFilter(widget, std::move(receive));
    widget->setAcceptDrops(true);
    widget->installEventFilter(filter);
    for (auto* edit : widget->findChildren<QLineEdit*>())
        edit->installEventFilter(filter);
}

DroppedFiles sortDroppedFiles(const QStringList& paths) {
    DroppedFiles files;
    for (const auto& path : paths) {
        const auto model = modelOf(QFileInfo(path));
        if (model.isEmpty())
            files.references << path;
        else if (files.model.isEmpty())
            files.model = model;
    }
    std::ranges::stable_sort(files.references, {}, referenceLikeness);
    if (!files.references.isEmpty())
        files.data = files.references.takeFirst();
    return files;
}

} // namespace headscope
