#pragma once

namespace headscope {

enum class Activation { Relu, Gelu, GeluTanh, Silu, Tanh };

} // namespace headscope
