#include "app/gui/state/liveimpact.h"

#include "engine/analyses/sweep/sweep.h"
#include "engine/study/command.h"
#include "engine/study/maskuse.h"
#include "widgets/look.h"

namespace headscope {
namespace {

constexpr auto impactSlot = "impact";

} // namespace

LiveImpact::LiveImpact(Document& document, Runner& runner) : m_document(document), m_runner(runner) {
    connect(&document, &Document::opened, this, [this] {
        m_sliceKey.clear();
        m_leftOut.clear();
    });
    for (const auto signal : {&Document::maskChanged, &Document::metricChanged, &Document::decodingChanged})
        connect(&document, signal, this, [this] {
            m_runner.stopAll(ImpactAnalysis::description);
            evaluate();
        });
    connect(&document, &Document::maskChanged, this, &LiveImpact::dropOrphans, Qt::QueuedConnection);
    const auto follow = [this](const AnalysisKind* kind) {
        if (kind != &ImpactAnalysis::description)
            return;
        if (const auto edit = isEvaluating() ? std::nullopt : std::exchange(m_editInHand, {}))
            if (const auto figures = *edit < std::ssize(m_document.study().history) ? evaluation(edit) : std::nullopt;
                figures && figures->isComplete())
                completeHistory();
        emit changed();
    };
    connect(&document, &Document::resultChanged, this, follow);
    connect(&runner, &Runner::changed, this, follow);
}

ImpactAnalysis LiveImpact::question(std::optional<int> edit) const {
    const auto& study = m_document.study();
    const auto& info = *m_document.info();
    const auto& named = study.history[edit.value_or(study.currentEdit)];
    ImpactAnalysis impact;
    impact.leftOut = named.usedTexts();
    const auto [count, isNew] = m_leftOut.try_emplace({named.origin, named.mask.weights().has_value()});
    if (isNew)
        count->second = overlapOf(info, impact.leftOut).leftOut();
    impact.subject = {m_document.workspace(), named.mask, study.decoding, nullptr, count->second};
    impact.metrics = info.metricsAlongWith(study.metric);
    return impact;
}

std::optional<Evaluation> LiveImpact::figuresFor(const ImpactAnalysis& question) const {
    const auto* answer = m_document.study().find(question);
    auto figures = answer ? answer->evaluation : std::nullopt;
    if (figures)
        std::ranges::stable_partition(figures->estimates, [&question](const Estimate& estimate) {
            return estimate.metric == question.metrics.front();
        });
    return figures;
}

std::optional<Evaluation> LiveImpact::evaluation(std::optional<int> edit) const {
    return m_document.hasData() ? figuresFor(question(edit)) : std::nullopt;
}

bool LiveImpact::isEvaluating() const {
    return m_runner.isRunning(impactSlot);
}

void LiveImpact::evaluate() {
    m_editInHand.reset();
    if (m_document.hasData()) {
        auto asked = question();
        if (const auto* known = m_document.study().find(asked); !known || !known->isComplete())
            recallFromSweeps(asked);
        asked.sliceKey = m_sliceKey;
        m_runner.keepUp(impactSlot, asked);
    }
    // Work that is under way may answer the new question too, and then nothing else tells of the change.
    emit changed();
}

/// A translator's impact tells of its outputs, so a trial that made none cannot serve.
void LiveImpact::recallFromSweeps(const ImpactAnalysis& question) {
    const auto& wanted = question.subject;
    for (const auto* sweep : m_document.study().all<SweepAnalysis>()) {
        if (sweep->subject.set != wanted.set || sweep->subject.decoding != wanted.decoding ||
            !sweep->subject.mask.isEmpty() || wanted.leftOut > 0 || !wanted.info().makesOutputs(sweep->metrics.front()))
            continue;
        for (const auto& [head, trial] : sweep->trials)
            if (trial->isComplete() && trial->mask.computesSameAs(wanted.mask) &&
                estimateOf(trial->estimates, question.metrics.front()))
                return m_document.put(ImpactAnalysis::of(wanted.set, *trial, wanted.decoding));
    }
}

/// Whole figures stay, to answer a later click, unless they would keep weights alive.
void LiveImpact::dropOrphans() {
    m_document.drop([this](const Analysis& result) {
        const auto& mask = result.subject.mask;
        return as<ImpactAnalysis>(result) && (mask.weights() || (!result.isComplete() && !mask.isEmpty())) &&
               !m_document.study().editOf(mask);
    });
}

QString LiveImpact::caveat(std::optional<int> edit) const {
    const auto& study = m_document.study();
    const auto subject = question(edit).subject;
    return toQString(calibrationCaveat(study.history[edit.value_or(study.currentEdit)], subject.set, subject.leftOut));
}

void LiveImpact::setSliceKey(const std::string& key) {
    if (std::exchange(m_sliceKey, key) != key && !key.empty())
        evaluate();
}

const ImpactAnalysis* LiveImpact::sliced() const {
    if (m_sliceKey.empty())
        return nullptr;
    auto asked = question();
    asked.sliceKey = m_sliceKey;
    return m_document.study().find(asked);
}

std::optional<int> LiveImpact::unmeasuredEdit() const {
    for (int edit = static_cast<int>(m_document.study().history.size()) - 1; edit >= 0; --edit)
        if (!m_document.study().find(question(edit)))
            return edit;
    return std::nullopt;
}

void LiveImpact::completeHistory() {
    if (const auto edit = unmeasuredEdit()) {
        m_runner.keepUp(impactSlot, question(edit));
        m_editInHand = edit;
    }
}

ImpactAnalysis LiveImpact::confirmationQuestion() const {
    ImpactAnalysis impact;
    impact.subject = {m_document.secondSet(), m_document.mask(), m_document.study().decoding};
    impact.metrics = {impact.subject.info().metricLike(m_document.study().metric)};
    return impact;
}

std::optional<Evaluation> LiveImpact::confirmation() const {
    return m_document.secondSet() ? figuresFor(confirmationQuestion()) : std::nullopt;
}

void LiveImpact::confirm() {
    if (m_document.secondSet())
        m_runner.ask(confirmationQuestion());
}

QString LiveImpact::command() const {
    if (!m_document.hasData())
        return {};
    const auto& study = m_document.study();
    return toQString(commandOf(question(), study) +
                     (confirmation() ? '\n' + commandOf(confirmationQuestion(), study) : ""));
}

} // namespace headscope
