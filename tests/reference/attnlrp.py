"""AttnLRP, by rewriting the operations of Transformers' own forward pass as they are called.

It shares no code with the engine, and takes the rules in their first form: every product of two activations halves the
gradient, where the engine scales queries, keys and values.
"""

import contextlib

import torch
from torch.nn import functional

PRODUCTS = {
    torch.bmm,
    torch.matmul,
    torch.Tensor.matmul,
    torch.Tensor.__matmul__,
    torch.Tensor.mul,
    torch.Tensor.__mul__,
}
ACTIVATIONS = {torch.tanh, functional.gelu, functional.relu, functional.silu}


def identity_rule(x, y):
    return y.detach() + (x - x.detach()) * (y / (x + 1e-10)).detach()


def layer_norm(x, _shape, weight=None, bias=None, eps=1e-5):
    deviation = (x.var(-1, unbiased=False, keepdim=True) + eps).sqrt().detach()
    return (x - x.mean(-1, keepdim=True)) / deviation * weight + (0 if bias is None else bias)


class Rules(torch.overrides.TorchFunctionMode):
    """The weights must be frozen, so that whatever requires a gradient is an activation."""

    def __torch_function__(self, function, _types, args=(), kwargs=None):
        if function is functional.layer_norm:
            return layer_norm(*args, **kwargs or {})
        result = function(*args, **kwargs or {})
        if function is torch.rsqrt:
            return result.detach()
        if function in ACTIVATIONS:
            return identity_rule(args[0], result)
        if function in PRODUCTS and all(getattr(factor, "requires_grad", False) for factor in args):
            return result / 2 + result.detach() / 2
        return result


@contextlib.contextmanager
def rules_for(model):
    def as_one_activation(_, inputs, output):
        slope = output.detach() / (inputs[0].detach() + 1e-10)
        return output.detach() + (inputs[0] - inputs[0].detach()) * slope

    hooks = []
    for module in model.requires_grad_(False).modules():
        if isinstance(module, torch.nn.Embedding):
            hooks.append(module.register_forward_hook(lambda _, __, output: output.requires_grad_().clone()))
        elif type(module).__name__ == "NewGELUActivation":
            # This one is written out as a formula.
            hooks.append(module.register_forward_hook(as_one_activation))
    try:
        with Rules():
            yield
    finally:
        for hook in hooks:
            hook.remove()


def attnlrp(oracle, examples, explain):
    """The mean magnitude and the signed mean by (kind, layer), over every scalar that `explain(example)` returns."""
    found = {layer: [] for layer in oracle.projections}
    for example in examples:
        with oracle.head_outputs() as outputs, rules_for(oracle.model):
            targets = explain(example)
        for target in targets:
            for layer, products in oracle.gate_gradients(target, outputs).items():
                found[layer].append(sum(tokens.sum(0) for tokens in products))
    return (
        {layer: torch.stack(values).abs().mean(0) for layer, values in found.items()},
        {layer: torch.stack(values).mean(0) for layer, values in found.items()},
    )
