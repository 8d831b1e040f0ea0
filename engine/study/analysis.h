#pragma once

#include "engine/core/headline.h"
#include "engine/jobs/steps.h"
#include "engine/study/inputs.h"
#include "engine/study/views.h"
#include "engine/task/workspacehandle.h"

#include <nlohmann/json_fwd.hpp>

namespace headscope {

class Archive;
class Context;
struct Study;

struct AnalysisKind {
    /// Several kinds can share one, if each has a selector among its fields.
    std::string_view command;
    std::string_view title;
    std::string_view summary;
    /// What it answers, in a few words. Only one whose page in the window is made from its fields needs it.
    std::string_view question;
    /// Options for the command's help.
    std::string_view example;
    /// Under a study's `results`. Empty: its file holds none.
    std::string_view key;
    Needs needs;
    /// A study has only the latest.
    bool isSingle = false;
    /// Its text only grows, so a terminal shows it as it comes.
    bool isStreamed = false;
};

/// What an analysis is asked about.
struct Subject {
    WorkspaceHandle set;
    HeadMask mask;
    DecodingOptions decoding;
    WorkspaceHandle second;
    /// How many examples the figures leave out, because they made the model.
    int leftOut = 0;

    const WorkspaceInfo& info() const { return infoOf(set); }
    bool operator==(const Subject& other) const {
        return set == other.set && second == other.second && decoding == other.decoding && leftOut == other.leftOut &&
               mask.computesSameAs(other.mask);
    }
};

/// How far an answer has come.
struct Extent {
    std::int64_t done = 0;
    std::int64_t total = 1;
    std::string_view unit;
};

struct Caveat {
    std::string text;
    /// A reason to doubt the figures, which --json repeats.
    bool isWarning = false;
};

/// A question, and its answer so far. It is a value, whose copies share large rows.
class Analysis {
public:
    Subject subject;

    virtual ~Analysis() = default;
    virtual const AnalysisKind& kind() const = 0;
    virtual std::shared_ptr<Analysis> clone() const = 0;
    /// One of its kind, with every default.
    virtual std::shared_ptr<Analysis> unasked() const = 0;

    // The question.
    /// Each option, once. Its default is the member's.
    virtual void fields(Fields& fields) = 0;
    /// Fills in what depends on the subject, and throws InputError for what cannot be answered. It runs no model.
    virtual void prepare() {}
    /// The subject as a command's options, and the other way round. Few analyses need more than their subject.
    virtual Inputs inputs() const;
    virtual void takeInputs(const Inputs&) {}
    virtual std::string_view command() const { return kind().command; }

    // The answer.
    /// On the engine's thread.
    virtual Steps run(Context& context) = 0;
    virtual Extent extent() const = 0;
    /// Its numbers in full.
    virtual CsvTable table() const = 0;
    /// By default, the table.
    virtual std::vector<View> views() const { return {{"", table()}}; }
    /// What a report says before the views.
    virtual Headline headline() const { return {}; }
    virtual std::string summary() const { return {}; }
    virtual std::vector<Caveat> caveats() const { return {}; }
    /// By default, the table's `rows`.
    virtual nlohmann::ordered_json json() const;
    /// For a terminal; by default, the views and the summary.
    virtual std::string text() const;
    /// What its options ask to have written, and where; by default, the table to `csv`.
    virtual std::map<std::filesystem::path, std::string> files(const std::filesystem::path& csv) const;

    // In a study.
    /// Its keys, for reading and writing. This one has the subject and the options.
    virtual void transfer(const Archive& archive);
    virtual bool isWorthKeeping() const { return isComplete(); }
    /// These two take one of its kind. By default, whether it has the same subject and options.
    virtual bool answers(const Analysis& asked) const;
    /// If it does, it may take over what the earlier has beyond it.
    virtual bool replaces(const Analysis& earlier) {
        return kind().isSingle || (answers(earlier) && (isComplete() || !earlier.isComplete()));
    }
    /// Takes over what need not be computed again.
    virtual void resume(const Study&) {}
    /// Whether it holds for another test set of the same weights too, whose result it then is.
    virtual bool moveTo(const WorkspaceHandle&) { return false; }
    /// Makes the study open on this result.
    virtual void present(Study& study) const;

    bool isComplete() const { return extent().done >= extent().total; }
    /// Empty once it is complete.
    std::string partialCaveat() const;
    /// Bound to this one.
    Fields boundFields();
};

/// `Derived` has `static const AnalysisKind description`.
template <typename Derived>
class AnalysisOf : public Analysis {
public:
    const AnalysisKind& kind() const final { return Derived::description; }
    std::shared_ptr<Analysis> clone() const final { return std::make_shared<Derived>(same(*this)); }
    std::shared_ptr<Analysis> unasked() const final { return std::make_shared<Derived>(); }

protected:
    static const Derived& same(const Analysis& other) { return static_cast<const Derived&>(other); }

private:
    friend Derived;
    AnalysisOf() = default;
};

/// Null if it is of another kind.
template <typename Wanted>
const Wanted* as(const Analysis& analysis) {
    return &analysis.kind() == &Wanted::description ? static_cast<const Wanted*>(&analysis) : nullptr;
}

/// One of each kind, with every default.
using Catalogue = std::vector<std::shared_ptr<const Analysis>>;

} // namespace headscope
