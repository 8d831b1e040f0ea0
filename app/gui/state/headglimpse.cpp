#include "app/gui/state/headglimpse.h"

#include "engine/analyses/attention/inspectionjob.h"

namespace headscope {

HeadGlimpse::HeadGlimpse(const Document& document, const Focus& focus, Runner& runner, Activities& activities)
    : m_document(document), m_focus(focus), m_runner(runner), m_activities(activities) {
    m_delay.setSingleShot(true);
    m_delay.setInterval(300);
    connect(&m_delay, &QTimer::timeout, this, [this] {
        if (!m_isWatched || !m_document.hasData() || m_document.info()->layout.heads().empty())
            return;
        // A pruning times its models, which other work would disturb.
        if (!m_activities.requested())
            fetchAttention();
        if (m_activities.hasRoomForExtras())
            fetchExamples();
    });
    connect(&document, &Document::leaving, this, &HeadGlimpse::forgetAttention);
    connect(&document, &Document::leaving, this, &HeadGlimpse::forgetExamples);
    connect(&document, &Document::maskChanged, this, [this] {
        if (const auto& ablation = m_document.mask().ablation(); std::exchange(m_ablation, ablation) != ablation)
            forgetExamples();
    });
    connect(&focus, &Focus::currentExampleChanged, this, &HeadGlimpse::forgetAttention);
    connect(&focus, &Focus::currentExampleChanged, this, &HeadGlimpse::changed);
    connect(&focus, &Focus::currentHeadChanged, &activities, &Activities::resume);
    connect(&focus, &Focus::currentHeadChanged, this, [this] {
        m_comparing.cancel();
        m_delay.start();
    });
    connect(&activities, &Activities::changed, this, [this] {
        if (m_activities.isHeldBack() || (m_activities.shown() && m_comparing.isRunning())) {
            m_comparing.cancel();
            emit changed();
        }
        if (!m_delay.isActive())
            m_delay.start();
    });
    for (const auto& [channel, lacks] : {std::pair{&m_attending, &m_lacksAttention}, {&m_comparing, &m_lacksExamples}})
        connect(channel, &RequestChannel::failed, this, [this, lacks = lacks] {
            *lacks = true;
            emit changed();
        });
}

void HeadGlimpse::setWatched(bool isWatched) {
    m_isWatched = isWatched;
    isWatched ? m_delay.start() : m_comparing.cancel();
}

const std::vector<HurtExample>* HeadGlimpse::hurtBy(HeadId head) const {
    return m_hurt.contains(head) ? &m_hurt.at(head) : nullptr;
}

void HeadGlimpse::forgetAttention() {
    m_attending.cancel();
    m_inspection.reset();
    m_lacksAttention = false;
    m_delay.start();
}

void HeadGlimpse::forgetExamples() {
    m_comparing.cancel();
    m_hurt.clear();
    m_lacksExamples = false;
    m_delay.start();
}

void HeadGlimpse::fetchAttention() {
    constexpr double mostWeights = 16e6;
    if (m_inspection || m_lacksAttention || m_attending.isRunning())
        return;
    const auto& info = *m_document.info();
    const auto& example = info.examples.at(m_focus.currentExample());
    m_lacksAttention = std::pow(example.tokens, 2) * static_cast<double>(info.layout.heads().size()) > mostWeights;
    if (m_lacksAttention)
        return emit changed();
    const InspectionRequest request{.text = example.text, .pair = example.pair, .wantsReadableTokens = true};
    m_attending.start<Inspection>(
        {},
        [&](auto listener) {
            return m_runner.session().submit(createInspectionJob, m_document.workspace(), request, std::move(listener));
        },
        [this](Inspection inspection) {
            m_inspection = std::move(inspection);
            emit changed();
        });
}

void HeadGlimpse::fetchExamples() {
    const auto head = m_focus.currentHead();
    if (m_hurt.contains(head) || m_lacksExamples || m_comparing.isRunning())
        return;
    HurtRequest request{HeadMask({head}), sample};
    request.mask.setAblation(m_document.mask().ablation());
    m_comparing.start<std::vector<HurtExample>>(
        {},
        [&](auto listener) {
            return m_runner.session().submit(createHurtJob, m_document.workspace(), request, std::move(listener));
        },
        [this, head](std::vector<HurtExample> hurt) {
            m_hurt[head] = std::move(hurt);
            emit changed();
        });
    emit changed();
}

} // namespace headscope
