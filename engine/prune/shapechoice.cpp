#include "engine/prune/shapechoice.h"

#include <algorithm>

namespace headscope {
namespace {

/// Costs that differ by less than this share of the whole count as equal.
constexpr double costResolution = 1.0 / 2000;

double blended(const RunningCost& cost) {
    return (cost.own + cost.elsewhere) / 2;
}

/// Leaves those that no other beats in both cost and error, the cheapest first, and of near ties only the best.
template <typename Entry>
void keepFrontier(std::vector<Entry>& entries, double resolution) {
    std::ranges::stable_sort(entries, {},
                             [](const Entry& entry) { return std::pair(blended(entry.cost), entry.error); });
    const auto stepOf = [resolution](const Entry& entry) { return std::floor(blended(entry.cost) / resolution); };
    std::vector<Entry> frontier;
    for (auto& entry : entries) {
        if (!frontier.empty() && entry.error >= frontier.back().error)
            continue;
        if (frontier.size() > 1 && stepOf(entry) == stepOf(frontier.back()))
            frontier.pop_back();
        frontier.push_back(std::move(entry));
    }
    entries = std::move(frontier);
}

/// Within the limit the error decides, and beyond it the cost.
template <typename Entry>
auto rankWithin(const RunningCost& limit, const Entry& entry) {
    const bool isWithin = entry.cost.isWithin(limit);
    return std::tuple(!isWithin, isWithin ? entry.error : 0, blended(entry.cost));
}

} // namespace

bool RunningCost::isWithin(const RunningCost& limit) const {
    constexpr double rounding = 1 + 1e-9;
    return own <= limit.own * rounding && elsewhere <= limit.elsewhere * rounding;
}

ShapeChooser::Option ShapeChooser::withLevel(Option option, const Sublayer& sublayer, int kept) const {
    const double cost = m_table.costOf(sublayer.branch, sublayer.sizeOf(kept));
    option.kept.push_back(kept);
    option.cost.own += sublayer.branch.layer == m_table.pooledLayer ? 0 : cost;
    option.cost.elsewhere += cost;
    option.error += sublayer.errorOf(kept);
    return option;
}

RunningCost ShapeChooser::currentCost() const {
    Option all{.cost = {m_table.fixed, m_table.fixed}};
    for (const auto& layer : m_layers)
        for (const auto& sublayer : layer.sublayers)
            all = withLevel(std::move(all), sublayer, sublayer.levels.back());
    return all.cost;
}

std::vector<std::optional<ShapeChooser::Caps>> ShapeChooser::allCaps() const {
    if (!m_isEven)
        return {std::nullopt};
    std::set<int> heads, units;
    for (const auto& layer : m_layers)
        for (const auto& sublayer : layer.sublayers)
            (sublayer.branch.isFeedForward ? units : heads).insert(sublayer.levels.begin(), sublayer.levels.end());
    std::vector<std::optional<Caps>> caps;
    for (const int headCap : heads)
        for (const int unitCap : units)
            caps.emplace_back(Caps{headCap, unitCap});
    return caps;
}

std::vector<ShapeChooser::Option> ShapeChooser::optionsOf(std::size_t layer, const std::optional<Caps>& caps,
                                                          const ChosenShape* atLeast) const {
    const auto& choices = m_layers[layer];
    const auto least = atLeast ? atLeast->kept[layer] : std::vector<int>();
    std::vector<Option> options(1);
    for (std::size_t index = 0; index < choices.sublayers.size(); ++index) {
        const auto& sublayer = choices.sublayers[index];
        std::span levels(sublayer.levels);
        if (caps) {
            const auto end =
                std::ranges::upper_bound(levels, sublayer.branch.isFeedForward ? caps->units : caps->heads);
            levels = {end == levels.begin() ? end : end - 1, end};
        }
        std::vector<Option> longer;
        for (const auto& option : options)
            for (const int kept : levels)
                if (least.empty() || kept >= least[index])
                    longer.push_back(withLevel(option, sublayer, kept));
        options = std::move(longer);
    }
    // First, so that it wins a tie with a layer that is merely empty.
    if (choices.isRemovable && least.empty())
        options.insert(options.begin(), Option{.error = choices.removalError});
    return options;
}

std::optional<ChosenShape> ShapeChooser::bestOf(const std::vector<std::vector<Option>>& options,
                                                const RunningCost& limit) const {
    struct Path {
        RunningCost cost;
        double error = 0;
        std::size_t before = 0;
        std::size_t option = 0;
    };
    const double resolution = costResolution * blended(currentCost());
    std::vector<std::vector<Path>> paths{{Path{{m_table.fixed, m_table.fixed}}}};
    for (const auto& layer : options) {
        if (layer.empty())
            return std::nullopt;
        std::vector<Path> longer;
        for (std::size_t before = 0; const auto& path : paths.back()) {
            for (std::size_t index = 0; const auto& option : layer)
                longer.push_back({{path.cost.own + option.cost.own, path.cost.elsewhere + option.cost.elsewhere},
                                  path.error + option.error,
                                  before,
                                  index++});
            ++before;
        }
        keepFrontier(longer, resolution);
        paths.push_back(std::move(longer));
    }
    auto path = std::ranges::min(paths.back(), {}, [&limit](const Path& each) { return rankWithin(limit, each); });
    ChosenShape shape{std::vector<std::vector<int>>(options.size()), path.cost, path.error};
    for (auto layer = options.size(); layer-- > 0; path = paths[layer][path.before])
        shape.kept[layer] = options[layer][path.option].kept;
    return shape;
}

ChosenShape ShapeChooser::best(const RunningCost& limit, const ChosenShape* atLeast) const {
    const double resolution = costResolution * blended(currentCost());
    std::optional<ChosenShape> best;
    for (const auto& caps : allCaps()) {
        std::vector<std::vector<Option>> options;
        for (std::size_t layer = 0; layer < m_layers.size(); ++layer)
            keepFrontier(options.emplace_back(optionsOf(layer, caps, atLeast)), resolution);
        auto shape = bestOf(options, limit);
        if (shape && (!best || rankWithin(limit, *shape) < rankWithin(limit, *best)))
            best = std::move(shape);
    }
    return best.value();
}

Cut ShapeChooser::cutOf(const ChosenShape& shape, Cut before, const HeadLayout& layout) const {
    for (std::size_t layer = 0; layer < m_layers.size(); ++layer) {
        const bool isRemoved = shape.kept[layer].empty();
        if (isRemoved)
            before.removedLayers.insert(m_layers[layer].layer);
        for (std::size_t index = 0; const auto& sublayer : m_layers[layer].sublayers) {
            const auto kept = isRemoved ? 0 : shape.kept[layer][index++];
            std::set<int> staying;
            for (const auto& part : std::span(sublayer.parts).first(kept))
                staying.insert(part.begin(), part.end());
            const auto id = sublayer.branch.layer;
            if (!sublayer.branch.isFeedForward)
                std::ranges::copy_if(layout.heads(id), std::inserter(before.heads, before.heads.end()),
                                     [&staying](HeadId head) { return !staying.contains(head.index); });
            else if (isRemoved || kept < std::ssize(sublayer.parts))
                before.keptUnits[id] = {staying.begin(), staying.end()};
        }
    }
    return before;
}

} // namespace headscope
