#include "engine/task/studentt.h"

#include <cmath>

namespace headscope {
namespace {

/// The regularised incomplete beta function by its hypergeometric series, whose terms are all positive.
double incompleteBeta(double x, double a, double b) {
    double sum = 0;
    double term = 1;
    for (int index = 0; term > 1e-17 * sum; ++index) {
        sum += term;
        term *= x * (a + b + index) / (a + 1 + index);
    }
    int sign = 0;
    const double logBeta = ::lgamma_r(a, &sign) + ::lgamma_r(b, &sign) - ::lgamma_r(a + b, &sign);
    return std::exp(a * std::log(x) + b * std::log1p(-x) - logBeta) * sum / a;
}

} // namespace

double studentTail(double t, double degreesOfFreedom) {
    const double square = t * t;
    if (std::isinf(square))
        return 0;
    // The tail's own series is slow near the centre, where the complement loses no precision.
    if (square < 16)
        return 1 - incompleteBeta(square / (square + degreesOfFreedom), 0.5, degreesOfFreedom / 2);
    return incompleteBeta(degreesOfFreedom / (square + degreesOfFreedom), degreesOfFreedom / 2, 0.5);
}

double student95(double degreesOfFreedom) {
    double low = 1.9;
    double high = 13;
    while (high - low > 1e-10) {
        const double middle = (low + high) / 2;
        (studentTail(middle, degreesOfFreedom) > 0.05 ? low : high) = middle;
    }
    return low;
}

} // namespace headscope
