#include "app/gui/state/livesentences.h"

namespace headscope {
namespace {

constexpr auto sentenceSlot = "sentences";

} // namespace

LiveSentences::LiveSentences(Document& document, Runner& runner) : m_document(document), m_runner(runner) {
    connect(&document, &Document::leaving, this, [this] { m_subject = {}; });
    for (const auto signal : {&Document::maskChanged, &Document::decodingChanged})
        connect(&document, signal, this, &LiveSentences::follow);
    // Another metric may take another pass, which the rows would no longer share.
    connect(&document, &Document::metricChanged, this, [this] {
        if (isRunning()) {
            m_runner.cancel(sentenceSlot);
            start();
        }
    });
    const auto pass = [this](const AnalysisKind* kind) {
        if (kind == &SentenceAnalysis::description && m_subject == m_document.subject())
            emit changed();
    };
    connect(&document, &Document::resultChanged, this, pass);
    connect(&runner, &Runner::changed, this, pass);
}

void LiveSentences::follow() {
    if (m_subject == m_document.subject())
        return;
    m_runner.forget(sentenceSlot);
    m_subject = m_document.subject();
    emit outdated();
}

SentenceAnalysis LiveSentences::question() const {
    SentenceAnalysis sentences;
    sentences.subject = m_document.subject();
    sentences.sharesPassWith = m_document.study().metric;
    return sentences;
}

SentenceAnalysis LiveSentences::current() const {
    auto sentences = question();
    if (const auto* known = m_document.study().find(sentences))
        return *known;
    sentences.prepare();
    return sentences;
}

bool LiveSentences::isRunning() const {
    return m_runner.isRunning(sentenceSlot);
}

void LiveSentences::start() {
    if (m_document.hasData())
        m_runner.keepUp(sentenceSlot, question());
}

} // namespace headscope
