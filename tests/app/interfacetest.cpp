#include "engine/core/strings.h"
#include "engine/io/files.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

#include <nlohmann/json.hpp>

namespace headscope::test {
namespace {

Config releasedInterface() {
    return Config::read(fixtureFolder().parent_path() / "interface/released.json");
}

/// In `path`, a star is the last item of a list.
bool hasKeys(const nlohmann::json& whole, const std::string& path) {
    const auto* json = &whole;
    for (const auto& key : split(path.substr(1), '/')) {
        if (key == "*" ? !json->is_array() || json->empty() : !json->contains(key))
            return false;
        json = key == "*" ? &json->back() : &json->at(key);
    }
    return true;
}

} // namespace

/// Programs rely on what a release has printed. A new flag, key or column joins released.json when it is released.
class InterfaceTest : public QObject {
    Q_OBJECT

private slots:
    void everyFlagIsStillThere() {
        const auto flags = releasedInterface()["flags"];
        for (const auto& command : flags.keys()) {
            const auto help = run(QStringList{command.c_str(), "--help"}).output;
            for (const auto& flag : split(flags[command].text(), ' '))
                QVERIFY2(help.contains(QRegularExpression(concat("\n  (-\\w,)?", flag, "\\s").c_str())),
                         concat(command, ' ', flag).c_str());
        }
    }

    void everyJsonKeyAndCsvColumnIsStillInItsPlace() {
        const Scratch scratch;
        scratch.write("contrasts.json", R"([{"prompt": "The old bridge will be", "right": " closed", "wrong": " open"},
                                            {"prompt": "She opened the", "right": " window", "wrong": " room"}])");
        for (const auto& released : releasedInterface()["runs"].items()) {
            const auto command = replaceAll(released["command"].text(), "$DIR/", scratch.path().string());
            const auto answer = run(QString::fromStdString(command + " --json"));
            QVERIFY2(answer.status == 0, qPrintable(command.c_str() + answer.errors));
            const auto json = nlohmann::json::parse(answer.output.toStdString());
            for (const auto& path : split(released["keys"].text(), ' '))
                QVERIFY2(hasKeys(json, path), concat(command, ": ", path).c_str());
            // New columns go after the others.
            if (const auto columns = released["columns"]; columns)
                QVERIFY2((readLines(scratch.path("table.csv")).front() + ',').starts_with(columns.text() + ','),
                         command.c_str());
        }
    }
};

REGISTER_SUITE(InterfaceTest);

} // namespace headscope::test

#include "interfacetest.moc"
