#include "app/python/calls.h"

#include <mutex>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace headscope::python {
namespace {

namespace py = pybind11;

/// A token may end within a character.
py::str pythonText(const std::string& bytes) {
    return py::bytes(bytes).attr("decode")("utf-8", "replace");
}

py::str pythonText(const cli::Json& json) {
    return json.dump(-1, ' ', false, cli::Json::error_handler_t::replace);
}

/// Collects what the engine's threads say, and hands it to Python on the caller's thread, which alone takes the GIL.
class PythonConsole : public cli::Console {
public:
    explicit PythonConsole(py::object listener) : m_listener(std::move(listener)) {}

    /// Runs `work` without the GIL. What Python has raised meanwhile, such as KeyboardInterrupt, goes before all else.
    template <typename Work>
    void attend(Work work) {
        std::exception_ptr failure;
        try {
            const py::gil_scoped_release released;
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        if (isInterrupted() || failure)
            std::rethrow_exception(m_raised ? m_raised : failure);
    }

    void show(const Progress& progress) override {
        const std::lock_guard lock(m_mutex);
        m_progress = progress;
    }
    void clearProgress() override { show({}); }

    bool isInterrupted() override {
        std::unique_lock lock(m_mutex);
        const auto notes = std::exchange(m_notes, {});
        const auto progress = m_progress;
        lock.unlock();

        const py::gil_scoped_acquire acquired;
        try {
            if (PyErr_CheckSignals() != 0)
                throw py::error_already_set();
            for (const auto& note : notes)
                m_listener.attr("note")(pythonText(note));
            m_listener.attr("show")(pythonText(progress.activity), progress.done, progress.total);
        } catch (const py::error_already_set&) {
            m_raised = std::current_exception();
        }
        return m_raised != nullptr;
    }

    /// With the GIL.
    void handOverWarnings() const {
        for (const auto& warning : warnings())
            m_listener.attr("warn")(pythonText(warning));
    }

private:
    void say(Tone tone, const std::string& text) override {
        const std::lock_guard lock(m_mutex);
        if (tone == Tone::Note)
            m_notes.push_back(text);
    }

    py::object m_listener;
    std::mutex m_mutex;
    Texts m_notes;
    Progress m_progress;
    std::exception_ptr m_raised;
};

template <typename Result, typename Work>
Result resultOf(const py::object& listener, Work work) {
    PythonConsole console(listener);
    Result result;
    console.attend([&] { result = work(console); });
    console.handOverWarnings();
    return result;
}

void raiseAs(const char* type, const std::exception& error) {
    PyErr_SetObject(py::module_::import("headscope._errors").attr(type).ptr(),
                    pythonText(std::string(error.what())).ptr());
}

void translateError(std::exception_ptr error) {
    try {
        std::rethrow_exception(std::move(error));
    } catch (const py::builtin_exception&) {
        throw;
    } catch (const InputError& badInput) {
        raiseAs("InputError", badInput);
    } catch (const std::exception& failure) {
        raiseAs("Error", failure);
    }
}

void defineModule(py::module_& module) {
    py::register_local_exception_translator(translateError);
    const py::class_<cli::HeldStudy> heldStudy(module, "HeldStudy", py::module_local());
    py::class_<Answer>(module, "Answer", py::module_local())
        .def("json", [](const Answer& answer) { return pythonText(answer.report.json); })
        .def("text", [](const Answer& answer) { return pythonText(answer.report.text); })
        .def("table", [](const Answer& answer) { return pythonText(tableOf(answer)); })
        .def("html", [](const Answer& answer) { return pythonText(htmlOf(answer)); })
        .def_readonly("own", &Answer::own);

    module.def("describe", [] { return pythonText(describeCommands()); });
    module.def("heads_named", headsNamed);
    module.def("open", [](const GivenOptions& given, const py::object& listener) {
        return resultOf<cli::HeldStudy>(listener, [&](auto& console) { return openHeldStudy(given, console); });
    });
    module.def("run", [](const std::string& name, const GivenOptions& given, cli::HeldStudy* held,
                         const py::object& listener) {
        return resultOf<Answer>(listener, [&](auto& console) { return runCommand(name, given, held, console); });
    });
    module.def("save", [](const cli::HeldStudy& held, const std::string& path, bool replaces,
                          const std::string& temporaryInputs, const py::object& listener) {
        const SaveRequest request{.path = path,
                                  .mode = replaces ? SaveRequest::Mode::Replace : SaveRequest::Mode::Extend,
                                  .temporaryInputs = temporaryInputs};
        PythonConsole console(listener);
        console.attend([&] { saveHeldStudy(held, request, console); });
    });
}

} // namespace
} // namespace headscope::python

PYBIND11_MODULE(_engine, module) {
    headscope::python::defineModule(module);
}
