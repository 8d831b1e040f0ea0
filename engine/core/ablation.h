#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

namespace headscope {

/// What stands in for the output of a head that is off.
enum class AblationKind {
    Zero,
    /// Its mean over a reference set's tokens.
    Mean,
    /// Its output on one of a reference set's examples.
    Resample,
    /// Its output on the example's own corrupted prompt.
    Patch
};

inline constexpr std::array ablationKinds{AblationKind::Zero, AblationKind::Mean, AblationKind::Resample,
                                          AblationKind::Patch};

/// "zero", "mean", "resample" or "patch".
std::string_view ablationName(AblationKind kind);
inline bool needsReference(AblationKind kind) {
    return kind == AblationKind::Mean || kind == AblationKind::Resample;
}

struct AblationRequest {
    AblationKind kind = AblationKind::Mean;
    /// The size of the seeded sample that becomes the reference set; zero takes all.
    int examples = 64;
};

class Replacements;

/// A kind with all that it draws on. Those that need a reference set come from Session::prepareAblation().
struct Ablation {
    AblationKind kind = AblationKind::Zero;
    /// The reference set: its file's name, its size and the seed that drew it.
    std::string reference;
    int examples = 0;
    std::uint64_t seed = 0;
    std::shared_ptr<const Replacements> replacements;

    /// As in "mean (64 examples of dev.tsv, seed 0)".
    std::string description() const;
    bool operator==(const Ablation&) const = default;
};

} // namespace headscope
