#pragma once

#include "engine/core/openrequest.h"

#include <QString>

namespace headscope {

/// A public model with a small test set that is built into the program.
struct Sample {
    QString title;
    QString description;
    std::string model;
    QString fileName;
    std::string prefix;

    /// Unpacks the test set into the user's cache folder. Throws InputError if it cannot.
    OpenRequest unpack() const;
};

std::vector<Sample> samples();

} // namespace headscope
