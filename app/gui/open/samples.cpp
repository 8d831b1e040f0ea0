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
    const auto gpt2 = "openai-community/gpt2";
    const auto smolLm = "HuggingFaceTB/SmolLM2-135M-Instruct";
    const auto pythia = "EleutherAI/pythia-70m";
    return {
        {QObject::tr("Sentiment"), QObject::tr("Short reviews · DistilBERT, 268 MB"),
         "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "sentiment.tsv", "", Goal::Faster},
        {QObject::tr("English to German"), QObject::tr("Sentences with references · T5-small, 244 MB"),
         "google-t5/t5-small", "english-german.tsv", "translate English to German: ", Goal::Audit},
        {QObject::tr("Perplexity"), QObject::tr("Lines of English · GPT-2, 551 MB"), gpt2, "english.txt"},
        {QObject::tr("A circuit"), QObject::tr("Indirect objects · GPT-2, 551 MB"), gpt2, "indirect-objects.tsv"},
        {QObject::tr("Another circuit"), QObject::tr("Recalling colours · SmolLM2, 272 MB"), smolLm, "colours.tsv"},
        {QObject::tr("Chat"), QObject::tr("Conversations and replies · SmolLM2, 272 MB"), smolLm, "conversations.jsonl",
         "", Goal::Chat},
        {QObject::tr("Multiple choice"), QObject::tr("Science questions · SmolLM2, 272 MB"), smolLm, "questions.jsonl"},
        {QObject::tr("Grammar"), QObject::tr("Minimal pairs · Pythia, 168 MB"), pythia, "minimal-pairs.jsonl"},
        {QObject::tr("Last words"), QObject::tr("Short stories · Pythia, 168 MB"), pythia, "last-words.jsonl"},
        {QObject::tr("Embeddings"), QObject::tr("Similar sentences · MiniLM, 92 MB"),
         "sentence-transformers/all-MiniLM-L6-v2", "similar-sentences.tsv"},
        {QObject::tr("Reranking"), QObject::tr("Queries with passages · MiniLM, 92 MB"),
         "cross-encoder/ms-marco-MiniLM-L6-v2", "passages.jsonl"},
        {QObject::tr("Named entities"), QObject::tr("Tagged sentences · BERT, 434 MB"), "dslim/bert-base-NER",
         "entities.conll"}};
}

} // namespace headscope
