#include "app/gui/open/samples.h"

#include "app/gui/state/paths.h"
#include "engine/api/textfiles.h"

#include <QStandardPaths>

namespace headscope {

OpenRequest Sample::unpack() const {
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/headscope/samples");
    folder.mkpath(".");
    QFile embedded(":/samples/" + fileName);
    embedded.open(QIODevice::ReadOnly);
    const auto contents = embedded.readAll();
    QFile unpacked(folder.filePath(fileName));
    const auto path = toPath(unpacked.fileName());
    // Saving waits for the disk, and this is the GUI thread.
    if (!unpacked.open(QIODevice::ReadOnly) || unpacked.readAll() != contents)
        saveText(path, contents.toStdString());
    return {.model = model, .data = {.path = path}, .prefix = prefix};
}

std::vector<Sample> samples() {
    return {{QObject::tr("Sentiment"),
             QObject::tr("DistilBERT, 72 heads, on 200 short reviews.\nDownloads 268 MB the first time."),
             "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "sentiment.tsv", ""},
            {QObject::tr("English to German"),
             QObject::tr("T5-small, 144 heads, on 200 sentences.\nDownloads 244 MB the first time."),
             "google-t5/t5-small", "english-german.tsv", "translate English to German: "},
            {QObject::tr("Perplexity"),
             QObject::tr("GPT-2, 144 heads, on 200 lines of English.\nDownloads 551 MB the first time."),
             "openai-community/gpt2", "english.txt", ""},
            {QObject::tr("A circuit"),
             QObject::tr("GPT-2 on 200 prompts that ask for an indirect object.\nThe same download as for perplexity."),
             "openai-community/gpt2", "indirect-objects.tsv", ""}};
}

} // namespace headscope
