#pragma once

namespace headscope {

/// The chance that Student's t lies farther from zero than `t`. Keeps its precision far into the tail.
double studentTail(double t, double degreesOfFreedom);
/// The t at which that chance is 5%.
double student95(double degreesOfFreedom);

} // namespace headscope
