#include "app/gui/state/previewer.h"

#include "engine/core/dataaddress.h"

namespace headscope {
namespace {

constexpr std::chrono::milliseconds pauseBeforeReading(200);
/// Longer than the gaps in typing, because each half-typed id would be a request to the Hub.
constexpr std::chrono::milliseconds pauseBeforeAskingTheHub(1500);

bool isLocal(const std::string& name) {
    std::error_code ignored;
    return name.empty() || std::filesystem::path(name).is_absolute() || std::filesystem::exists(name, ignored);
}

} // namespace

Previewer::Previewer(Session& session) : m_session(session) {
    m_modelTimer.setSingleShot(true);
    m_dataTimer.setSingleShot(true);
    connect(&m_modelTimer, &QTimer::timeout, this, &Previewer::startModel);
    connect(&m_dataTimer, &QTimer::timeout, this, &Previewer::startData);
    connect(&m_modelChannel, &RequestChannel::failed, this, [this](const Ending& ending) {
        m_model = {.refusal = QString::fromStdString(ending.message)};
        emit modelChanged();
    });
    connect(&m_dataChannel, &RequestChannel::failed, this, [this](const Ending& ending) {
        m_data = {.refusal = QString::fromStdString(ending.message)};
        emit dataChanged();
    });
}

void Previewer::askAboutModel(const std::string& model, const ModelOptions& options) {
    if (std::exchange(m_modelQuestion, {model, options}) == std::pair(model, options))
        return;
    m_modelChannel.cancel();
    if (model.empty()) {
        m_modelTimer.stop();
        m_model = {};
    } else {
        const bool staysLocal = isLocal(model) && isLocal(options.tokenizer) && isLocal(options.base);
        m_modelTimer.start(staysLocal ? pauseBeforeReading : pauseBeforeAskingTheHub);
        m_model.isPending = true;
    }
    emit modelChanged();
}

void Previewer::askAboutData(const DataOptions& options, Task task) {
    if (std::exchange(m_dataQuestion, {options, task}) == std::pair(options, task))
        return;
    m_dataChannel.cancel();
    if (options.path.empty()) {
        m_dataTimer.stop();
        m_data = {};
    } else {
        m_dataTimer.start(DataAddress(options.path).isOnHub() ? pauseBeforeAskingTheHub : pauseBeforeReading);
        m_data.isPending = true;
    }
    emit dataChanged();
}

void Previewer::askAboutDevices() {
    m_devicesChannel.start<std::vector<ComputeDevice>>(
        "Looking for GPUs", [this](auto listener) { return m_session.listDevices(std::move(listener)); },
        [this](const std::vector<ComputeDevice>& devices) { emit devicesFound(devices); });
}

void Previewer::hurry() {
    for (auto* timer : {&m_modelTimer, &m_dataTimer})
        if (timer->isActive())
            timer->start(0);
}

void Previewer::reset() {
    const QSignalBlocker quiet(this);
    askAboutModel({}, {});
    askAboutData({}, {});
}

void Previewer::startModel() {
    m_modelChannel.start<ModelPreview>(
        "Reading the model",
        [this](auto listener) {
            return m_session.previewModel(m_modelQuestion.first, m_modelQuestion.second, std::move(listener));
        },
        [this](ModelPreview preview) {
            m_model = {std::move(preview)};
            emit modelChanged();
        });
}

void Previewer::startData() {
    m_dataChannel.start<DataPreview>(
        "Reading the data",
        [this](auto listener) {
            return m_session.previewData(m_dataQuestion.first, m_dataQuestion.second, std::move(listener));
        },
        [this](DataPreview preview) {
            m_data = {std::move(preview)};
            emit dataChanged();
        });
}

} // namespace headscope
