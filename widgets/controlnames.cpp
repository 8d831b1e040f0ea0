#include "widgets/controlnames.h"

#include <QHash>
#include <QRegularExpression>

namespace headscope {
namespace {

const QHash<QString, QString>& controlOfFlag() {
    static const QHash<QString, QString> controls{{"--model", "Model"},
                                                  {"--data", "Test set"},
                                                  {"--eval-data", "Add a second set"},
                                                  {"--ref", "References"},
                                                  {"--eval-ref", "References"},
                                                  {"--prefix", "Prefix"},
                                                  {"--text-column", "Text"},
                                                  {"--pair-column", "Second text"},
                                                  {"--label-column", "Label"},
                                                  {"--right-column", "Right answer"},
                                                  {"--wrong-column", "Wrong answer"},
                                                  {"--corrupted-column", "Corrupted prompt"},
                                                  {"--corrupted", "Corrupted prompt"},
                                                  {"--text", "Prompt"},
                                                  {"--right", "Right"},
                                                  {"--wrong", "Wrong"},
                                                  {"--written", "Written so far"},
                                                  {"--at", "Positions"},
                                                  {"--steps", "Steps"},
                                                  {"--labels", "Label in the data"},
                                                  {"--no-labels", "None: compare with original"},
                                                  {"--header", "First row"},
                                                  {"--encoding", "Encoding"},
                                                  {"--task", "Measure"},
                                                  {"--shots", "Shots"},
                                                  {"--shots-from", "Shots"},
                                                  {"--chat", "Chat template"},
                                                  {"--system", "System message"},
                                                  {"--start-token", "Start token"},
                                                  {"--source-lang", "Source language"},
                                                  {"--target-lang", "Target language"},
                                                  {"--tokenize", "BLEU tokeniser"},
                                                  {"--tokenizer", "Tokenizer"},
                                                  {"--base", "Base model"},
                                                  {"--revision", "Revision"},
                                                  {"--max-length", "Max. length"},
                                                  {"--limit", "First examples"},
                                                  {"--device", "Device"},
                                                  {"--precision", "Precision"},
                                                  {"--cache", "Cache"},
                                                  {"--heads", "Heads to try"},
                                                  {"--ablation", "In place of a head"},
                                                  {"--metrics", "Metric"},
                                                  {"--metric", "Metric"},
                                                  {"--beam", "Search"},
                                                  {"--conllu", "Parse"},
                                                  {"--corpus", "Corpus"},
                                                  {"--speedup", "Make it faster"},
                                                  {"--remove", "Remove heads"},
                                                  {"--max-drop", "Lose at most"},
                                                  {"--calibration-size", "Sample"},
                                                  {"--mode", "Train"}};
    return controls;
}

} // namespace

QString withControlNames(QString message) {
    static const QRegularExpression cached(R"(/\S*/models--([\w.-]+?)(?:--([\w.-]+))?/snapshots/[0-9a-f]{40})");
    static const QRegularExpression flag(R"((?<=^|[\s(])--[a-z]+(?:-[a-z]+)*(?![\w/-]|\.\w))");
    static const QRegularExpression withoutControl(R"( \(--[a-z-]+\))");
    for (auto match = cached.match(message); match.hasMatch(); match = cached.match(message))
        message.replace(match.capturedStart(), match.capturedLength(), match.capturedTexts().mid(1).join('/'));
    for (auto match = flag.match(message); match.hasMatch(); match = flag.match(message, match.capturedStart() + 1))
        if (const auto control = controlOfFlag().value(match.captured()); !control.isEmpty())
            message.replace(match.capturedStart(), match.capturedLength(), "“" + control + "”");
    return message.remove(withoutControl);
}

} // namespace headscope
