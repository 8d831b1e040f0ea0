#pragma once

#include "engine/core/strings.h"
#include "engine/io/files.h"
#include "tests/support/cli.h"

#include <random>

namespace headscope::test {

/// A table of so many different texts for the `distilbert` fixture, half of each class and labelled as it answers.
/// `label` may change a row's label, or drop the row by returning nothing.
inline QString manyRows(const Scratch& scratch, const std::string& name, int rows,
                        const std::function<std::string(int row, const std::string& answer)>& label = {}) {
    const auto words =
        split(replaceAll(replaceAll(readFile(fixtureFolder() / "distilbert.tsv"), "\t", " "), "\n", " "), ' ');
    std::mt19937 random(name.front());
    std::vector<std::string> texts(static_cast<std::size_t>(6) * rows);
    for (auto& text : texts)
        for (int word = 0; word < 8; ++word)
            text += "the " + words[random() % words.size()] + ' ';
    const auto answers = scratch.path("answers.txt");
    run({"eval", "--model", "distilbert", "--no-labels", "--data",
         scratch.write("texts.txt", join(texts, "\n")).c_str(), "--outputs", answers.c_str()});
    const auto names = Config::read(fixtureFolder() / "distilbert/config.json")["id2label"];
    std::string table = "text\tlabel\n";
    std::map<std::string, int> counts;
    for (std::size_t index = 0; const auto& answer : readLines(answers)) {
        const std::string output = answer == names["0"].text() ? "0" : "1";
        const auto& text = texts[index++];
        if (const int row = counts[output]++; 2 * row < rows)
            if (const auto own = label ? label(row, output) : output; !own.empty())
                table += concat(text, '\t', own, '\n');
    }
    return scratch.write(name, table).c_str();
}

} // namespace headscope::test
