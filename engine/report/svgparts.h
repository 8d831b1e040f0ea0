#pragma once

#include "engine/study/views.h"

/// What the report's drawings are made of.
namespace headscope::svg {

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view more = {});
std::string framed(const View& view, double width, double height, const std::string& parts);
/// From white to blue, or below zero to red.
std::string shade(double share);
/// A scale from -`largest`, or from zero, to `largest`, which takes 40 pixels of height.
std::string colourScale(double left, double top, double largest, bool isSigned, std::string_view title);
/// At most so many bytes of it.
std::string shortened(const std::string& text, std::size_t bytes);

std::string drawing(const View& view, const Grid& grid);
std::string drawing(const View& view, const Bars& bars);
std::string drawing(const View& view, const Circuit& circuit);
/// This one is HTML, so that its lines wrap.
std::string drawing(const View& view, const Excerpts& excerpts);

} // namespace headscope::svg
