#include "engine/report/report.h"
#include "app/cli/command.h"
#include "engine/api/textfiles.h"

namespace headscope::cli {
namespace {

class ReportCommand : public Command {
public:
    void fields(Fields& fields) override {
        fields.path("--study", arguments.study, "A .headscope file, whose model and data must be at hand").required();
        fields.path("--out", m_page, "The HTML page to write", Field::Kind::Output).required();
        fields.text("--device", arguments.open.device, "Where the model is loaded, though it is not run");
    }

    Report run() override {
        Engine engine(arguments);
        const auto study = engine.openStudy();
        for (const auto& set : study.sets) {
            const auto& info = infoOf(set);
            arguments.checkOutputs(info.files);
            arguments.checkOutputs(info.dataFiles);
        }
        console().warn(caveatOf(study));
        saveText(m_page, reportOf(study));
        return {{{"report", m_page.string()}, {"results", study.results.size()}},
                concat("The report is in ", m_page.string(), ".\n")};
    }

private:
    std::filesystem::path m_page;
};

} // namespace

CommandEntry reportCommand() {
    return {{"report", "Write a study's results as one HTML page", "--study work.headscope --out report.html"},
            {std::make_shared<ReportCommand>()}};
}

} // namespace headscope::cli
