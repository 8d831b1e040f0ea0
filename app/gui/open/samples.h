#pragma once

#include "engine/core/openrequest.h"

#include <QString>

namespace headscope {

/// What a user has come for, which decides the first page.
enum class Goal { None, Faster, Audit, Chat };

/// A public model with a small test set that is built into the program.
struct Sample {
    QString title;
    QString description;
    std::string model;
    QString fileName;
    std::string prefix;
    /// Set for the one that shows a goal.
    Goal goal = Goal::None;

    /// Unpacks the test set into the user's cache folder. Throws InputError if it cannot.
    OpenRequest unpack() const;
};

std::vector<Sample> samples();

} // namespace headscope
