#pragma once

#include "app/gui/state/requestchannel.h"
#include "engine/api/session.h"
#include "engine/core/tasks/task.h"

#include <QTimer>

namespace headscope {

template <typename Result>
struct Preview {
    /// While `isPending`, this still answers the question before.
    std::optional<Result> result;
    QString refusal;
    bool isPending = false;
};

/// Asks the engine about a model and a data file once their fields have settled. It must outlive the session.
class Previewer : public QObject {
    Q_OBJECT

public:
    explicit Previewer(Session& session);

    /// Asking the same again changes nothing.
    void askAboutModel(const std::string& model, const ModelOptions& options);
    void askAboutData(const DataOptions& options, Task task);
    void askAboutDevices();
    /// Stops waiting for more typing.
    void hurry();
    /// Cancels and forgets everything, without a signal.
    void reset();

    const Preview<ModelPreview>& model() const { return m_model; }
    const Preview<DataPreview>& data() const { return m_data; }

signals:
    void modelChanged();
    void dataChanged();
    void devicesFound(const std::vector<headscope::ComputeDevice>& devices);

private:
    void startModel();
    void startData();

    Session& m_session;
    std::pair<std::string, ModelOptions> m_modelQuestion;
    std::pair<DataOptions, Task> m_dataQuestion;
    Preview<ModelPreview> m_model;
    Preview<DataPreview> m_data;
    QTimer m_modelTimer;
    QTimer m_dataTimer;
    RequestChannel m_modelChannel;
    RequestChannel m_dataChannel;
    RequestChannel m_devicesChannel;
};

} // namespace headscope
