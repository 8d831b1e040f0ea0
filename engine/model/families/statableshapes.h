#pragma once

#include "engine/model/architecture.h"

namespace headscope {

/// What a family's config, or a runtime's file, can say of a model that was cut. The search and the exports both keep
/// to it.
struct ShapeRules {
    /// Every layer has as many heads as the others, and as many units.
    bool isEven = false;
    /// Encoder and decoder have one count of units between them.
    bool stacksShareUnits = false;
    bool cutsHeads = true;
    /// Heads go only with all that share their keys and values.
    bool cutsWholeGroups = false;
    /// A stack's self-attention keeps the same heads in every layer, since one table has their bias.
    bool sharesHeads = false;
    bool headsDivideWidth = false;
    bool removesLayers = true;
    /// Of a layer that stays: what its units are a multiple of, and whether it may have none.
    int unitStep = 1;
    bool allowsNoUnits = true;
    /// Whether the first layer may be without heads, and whether the others may.
    bool allowsHeadlessStart = true;
    bool allowsHeadless = true;
};

ShapeRules shapeRulesOf(const Architecture& architecture, Shapes shapes);
/// How many query heads share their keys and values.
int groupSizeOf(const StackDescription& stack);

} // namespace headscope
