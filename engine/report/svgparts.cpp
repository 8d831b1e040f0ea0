#include "engine/report/svgparts.h"

#include "engine/core/wording.h"
#include "engine/report/drawings.h"
#include "engine/text/bytes.h"

#include <cmath>
#include <fmt/format.h>

namespace headscope::svg {

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view more) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor, more,
                       escapedForXml(text));
}

std::string framed(const View& view, double width, double height, const std::string& parts) {
    return fmt::format(
               R"(<svg role="img" aria-label="{2}" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-size="11">{3}</svg>)",
               width, height, escapedForXml(view.title), parts) +
           '\n';
}

std::string shade(double share) {
    const auto end = share < 0 ? std::array{178, 24, 43} : std::array{33, 102, 172};
    const auto mix = [share](int channel) {
        return std::lround(255 + (channel - 255) * std::min(1.0, std::abs(share)));
    };
    return fmt::format("#{:02x}{:02x}{:02x}", mix(end[0]), mix(end[1]), mix(end[2]));
}

std::string colourScale(double left, double top, double largest, bool isSigned, std::string_view title) {
    std::string parts;
    for (int step = 0; step <= 20; ++step)
        parts += fmt::format(R"(<rect x="{}" y="{}" width="6" height="10" fill="{}"/>)", left + 6 * step, top + 8,
                             shade(isSigned ? step / 10.0 - 1 : step / 20.0));
    return parts + label(left - 5, top + 17, "end", spellShort(isSigned ? -largest : 0)) +
           label(left + 131, top + 17, "start", spellShort(largest)) + label(5, top + 34, "start", title);
}

std::string shortened(const std::string& text, std::size_t bytes) {
    return text.size() > bytes ? std::string(leadingBytes(text, bytes - 2)) + "…" : text;
}

} // namespace headscope::svg
