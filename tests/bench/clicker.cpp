// Evaluates masks as the window does after a click. Reads one a line, and answers each with a line of JSON.

#include "engine/api/session.h"
#include "tests/bench/workloads.h"

#include <future>
#include <iostream>
#include <nlohmann/json.hpp>

namespace {

using namespace headscope;

template <typename Result, typename Method, typename... Parameters>
Result resultOf(Session& session, Method method, const Parameters&... parameters) {
    Result last;
    const auto promise = std::make_shared<std::promise<Ending>>();
    (session.*method)(parameters..., {.result = [&last](Result result) { last = std::move(result); },
                                      .ended = [promise](const Ending& ending) { promise->set_value(ending); }});
    if (const auto ending = promise->get_future().get(); ending.status != Ending::Status::Done)
        throw std::runtime_error(ending.message);
    return last;
}

void answerClicks(const std::vector<std::string>& arguments) {
    const auto workloads = bench::workloadsIn(arguments.at(1));
    const auto workload = std::ranges::find(workloads, arguments.at(2), &bench::Workload::name);
    auto request = workloads.at(workload - workloads.begin()).request;
    request.device = arguments.at(3);
    Session session({Pace::Interactive, std::stoi(arguments.at(4))});
    const auto workspace = resultOf<WorkspaceHandle>(session, &Session::open, request);
    const auto& info = infoOf(workspace);
    for (std::string off; std::getline(std::cin, off);) {
        const EvaluationRequest click{HeadMask::parse(off, info.layout),
                                      info.metricsAlongWith(info.usualMetrics().front())};
        const auto start = std::chrono::steady_clock::now();
        const auto evaluation = resultOf<Evaluation>(session, &Session::evaluate, workspace, click);
        const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
        std::cout << nlohmann::json{{"seconds", seconds.count()}, {"outputs", evaluation.outputs}} << '\n'
                  << std::flush;
    }
}

} // namespace

/// headscope-clicker FOLDER WORKLOAD DEVICE THREADS
int main(int argc, char** argv) {
    try {
        answerClicks({argv, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
