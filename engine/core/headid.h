#pragma once

#include <array>
#include <compare>
#include <string>
#include <string_view>

namespace headscope {

enum class AttentionKind { Encoder, Decoder, Cross };

inline constexpr std::array attentionKinds{AttentionKind::Encoder, AttentionKind::Decoder, AttentionKind::Cross};

/// "enc", "dec" or "cross".
std::string_view kindName(AttentionKind kind);

/// One attention module: a row of the heatmaps.
struct LayerId {
    AttentionKind kind = AttentionKind::Encoder;
    int index = 0;

    std::string name() const;
    auto operator<=>(const LayerId&) const = default;
};

struct HeadId {
    LayerId layer;
    int index = 0;

    /// As in "enc.3.7", counted from zero.
    std::string name() const;
    auto operator<=>(const HeadId&) const = default;
};

} // namespace headscope
