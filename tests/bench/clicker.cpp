// Keeps a model open, and times work on it. It reads one JSON request a line, and answers each with a line.

#include "engine/api/session.h"
#include "engine/probe/scorejob.h"
#include "engine/task/evaluationjob.h"

#include <future>
#include <iostream>
#include <nlohmann/json.hpp>

namespace {

using namespace headscope;
using Json = nlohmann::json;

class Clicker {
public:
    explicit Clicker(const Json& settings)
        : m_session({settings.at("interactive") ? Pace::Interactive : Pace::Throughput, settings.at("threads")}) {
        m_request.device = settings.at("device");
        m_request.precision =
            precisions.at(std::ranges::find(precisions, settings.at("precision").get<std::string>(), precisionName) -
                          precisions.begin());
        if (!settings.at("interactive"))
            m_request.cacheBytes = 0;
    }

    Json answer(const Json& request) {
        const auto start = std::chrono::steady_clock::now();
        auto result = request.contains("model") ? open(request)
                      : request.contains("off") ? click(request)
                                                : importance();
        result["seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return result;
    }

private:
    template <typename Result, typename Method, typename... Parameters>
    Result resultOf(Method method, const Parameters&... parameters) {
        Result last;
        const auto promise = std::make_shared<std::promise<Ending>>();
        const Listener<Result> listener{.result = [&last](Result result) { last = std::move(result); },
                                        .ended = [promise](const Ending& ending) { promise->set_value(ending); }};
        if constexpr (std::is_member_function_pointer_v<Method>)
            (m_session.*method)(parameters..., listener);
        else
            m_session.submit(method, parameters..., listener);
        if (const auto ending = promise->get_future().get(); ending.status != Ending::Status::Done)
            throw std::runtime_error(ending.message);
        return last;
    }

    /// Opening it again keeps the weights, and forgets all that was computed.
    Json open(const Json& request) {
        m_request.model = request.at("model");
        m_request.data = {request.at("data").get<std::string>()};
        for (const auto& path : request.at("references"))
            m_request.data.references.emplace_back(path.get<std::string>());
        m_request.data.limit = request.at("limit");
        m_request.prefix = request.at("prefix");
        m_decoding.maxNewTokens = request.at("max_new_tokens");
        m_workspace = resultOf<WorkspaceHandle>(&Session::reopen, m_workspace, m_request);
        return Json::object();
    }

    Json click(const Json& request) {
        const auto& info = infoOf(m_workspace);
        const EvaluationRequest click{HeadMask::parse(request.at("off").get<std::string>(), info.layout),
                                      info.metricsAlongWith(info.usualMetrics().front()), m_decoding};
        const auto evaluation = resultOf<Evaluation>(createEvaluationJob, m_workspace, click);
        Json result{{"outputs", evaluation.outputs}};
        for (const auto& estimate : evaluation.estimates)
            result[metricName(estimate.metric)] = estimate.value;
        return result;
    }

    Json importance() {
        const auto map = resultOf<ScoreMap>(createScoreJob, m_workspace, ScoreRequest());
        Json result;
        for (const auto& [head, score] : map.raw.values())
            result["scores"][head.name()] = score;
        return result;
    }

    Session m_session;
    OpenRequest m_request;
    DecodingOptions m_decoding;
    WorkspaceHandle m_workspace;
};

} // namespace

/// headscope-clicker SETTINGS, in JSON. clicker.py says what they and the requests hold.
int main(int argc, char** argv) {
    try {
        Clicker clicker(Json::parse(argc > 1 ? argv[1] : ""));
        for (std::string line; std::getline(std::cin, line);)
            std::cout << clicker.answer(Json::parse(line)) << '\n' << std::flush;
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
