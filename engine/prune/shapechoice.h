#pragma once

#include "engine/prune/costtable.h"
#include "engine/prune/sublayers.h"

namespace headscope {

/// A cost by the table: in Headscope, and where every layer runs on every token.
struct RunningCost {
    double own = 0;
    double elsewhere = 0;

    bool isWithin(const RunningCost& limit) const;
};

/// A size for each sublayer.
struct ChosenShape {
    /// By layer, as the choices list them: the parts that each sublayer keeps. Empty if the layer goes.
    std::vector<std::vector<int>> kept;
    RunningCost cost;
    double error = 0;
};

/// Solves the knapsack over the layers' choices. What it is given must outlive it.
class ShapeChooser {
public:
    ShapeChooser(const std::vector<LayerChoices>& layers, const CostTable& table, bool isEven)
        : m_layers(layers), m_table(table), m_isEven(isEven) {}

    RunningCost currentCost() const;
    /// The one of least error within the limit, or if there is none the cheapest. It keeps all that `atLeast` does.
    ChosenShape best(const RunningCost& limit, const ChosenShape* atLeast = nullptr) const;
    /// `before` and what the shape takes.
    Cut cutOf(const ChosenShape& shape, Cut before, const HeadLayout& layout) const;

private:
    /// One layer's part of a shape.
    struct Option {
        std::vector<int> kept;
        RunningCost cost;
        double error = 0;
    };
    /// In an even shape, the most parts that attention and a feed-forward keep.
    struct Caps {
        int heads = 0;
        int units = 0;
    };

    std::vector<std::optional<Caps>> allCaps() const;
    std::vector<Option> optionsOf(std::size_t layer, const std::optional<Caps>& caps, const ChosenShape* atLeast) const;
    Option withLevel(Option option, const Sublayer& sublayer, int kept) const;
    std::optional<ChosenShape> bestOf(const std::vector<std::vector<Option>>& options, const RunningCost& limit) const;

    const std::vector<LayerChoices>& m_layers;
    const CostTable& m_table;
    bool m_isEven;
};

} // namespace headscope
