"""Voita's LRP for one prediction at a time, over activations recorded from Transformers' own modules.

It shares no code with the engine: no packing, no fused weights, and attention's Jacobian written out by hand.
"""

import re

import torch

QUERY, KEY, VALUE = r"\.(query|q_lin|q|q_proj)$", r"\.(key|k_lin|k|k_proj)$", r"\.(value|v_lin|v|v_proj)$"


def guarded(output):
    return output + torch.where(output >= 0, 1, -1) * (0.01 * output.abs().mean(-1, keepdim=True) + 1e-30)


def rescale(parts, total):
    found = sum(part.sum() for part in parts)
    return [part * (total / found if found > 0 else 0) for part in parts]


def linear(relevance, weight, x):
    positive = weight.double().clamp(min=0)
    return rescale([(x * ((relevance / guarded(x @ positive.T)) @ positive)).abs()], relevance.sum())[0]


class Sweep:
    def __init__(self, oracle, inputs):
        self.oracle = oracle
        self.calls = []
        hooks = [
            module.register_forward_hook(self.recorder(name))
            for name, module in oracle.model.named_modules()
            if isinstance(module, torch.nn.Linear) or "Norm" in type(module).__name__
        ]
        self.weights = oracle.attention(inputs)
        for hook in hooks:
            hook.remove()
        self.layers = {module: layer for layer, module in oracle.projections.items()}
        self.norm_first = oracle.config.model_type == "t5"
        self.shares = {}
        self.at_encoder_output = 0

    def recorder(self, name):
        def rows(tensor):
            return tensor.flatten(0, -2).double()

        return lambda module, inputs, output: self.calls.append((name, module, rows(inputs[0]), rows(output)))

    def run(self):
        """Each head's share of its layer's relevance, by (kind, layer)."""
        _, module, x, logits = self.calls.pop()
        seed = torch.zeros_like(logits)
        seed[-1, (logits + getattr(self.oracle.model, "final_logits_bias", 0))[-1].argmax()] = 1
        relevance = linear(seed, module.weight, x)
        if not self.oracle.translates:
            _, module, x, _ = self.calls.pop()
            pooled = linear(relevance, module.weight, x)
            relevance = torch.zeros_like(self.calls[-1][3])
            relevance[0] = pooled[0]
        layers = {kind: sum(own == kind for own, _ in self.weights) for kind in ("enc", "dec")}
        if self.oracle.translates:
            self.stack(relevance, 3 * layers["dec"])
            relevance = self.at_encoder_output
        self.stack(relevance, 2 * layers["enc"])
        return self.shares

    def stack(self, relevance, branches):
        if self.norm_first:
            self.calls.pop()
        for _ in range(branches):
            relevance = self.branch(relevance)

    def branch(self, relevance):
        summed = None if self.norm_first else self.calls.pop()[2]
        _, projection, hidden, output = self.calls.pop()
        inner = []
        while self.calls and isinstance(self.calls[-1][1], torch.nn.Linear):
            inner.append(self.calls.pop())
        residual = self.calls.pop()[2] if self.norm_first else summed - output

        ratio = relevance / guarded(residual + output)
        at_hidden = linear((output * ratio).abs(), projection.weight, hidden)
        at_residual, at_hidden = rescale([(residual * ratio).abs(), at_hidden], relevance.sum())
        if projection not in self.layers:
            _, module, x, _ = next(call for call in inner if not call[0].endswith("wi_0"))
            return at_residual + linear(at_hidden, module.weight, x)
        return at_residual + self.attention(at_hidden, self.layers[projection], inner)

    def attention(self, relevance, layer, calls):
        calls = [next(call for call in calls if re.search(role, call[0])) for role in (QUERY, KEY, VALUE)]
        weights = self.weights[layer].double()

        def split(tensor):
            return tensor.unflatten(1, (len(weights), -1)).transpose(0, 1)

        def merge(tensor):
            return tensor.transpose(0, 1).flatten(1)

        if relevance.sum() > 0:
            self.shares[layer] = split(relevance).sum((1, 2)) / relevance.sum()
        q, k, v = (split(call[3]) for call in calls)
        seed = split(relevance / guarded(merge(weights @ v)))
        at_weights = seed @ v.mT
        at_scores = weights * (at_weights - (at_weights * weights).sum(-1, keepdim=True))
        at_scores *= 1 if self.norm_first else q.shape[-1] ** -0.5
        parts = [q * (at_scores @ k), k * (at_scores.mT @ q), v * (weights.mT @ seed)]
        parts = rescale([merge(part).abs() for part in parts], relevance.sum())

        def through(first, last):
            weight = torch.cat([call[1].weight for call in calls[first:last]])
            return linear(torch.cat(parts[first:last], 1), weight, calls[first][2])

        if layer[0] != "cross":
            return through(0, 3)
        self.at_encoder_output = self.at_encoder_output + through(1, 3)
        return through(0, 1)


@torch.no_grad()
def relevance(oracle, examples):
    """The mean share over every example and, for a translator, every target position."""
    shares = {}
    for example in examples:
        inputs = oracle.inputs(example)
        for length in range(1, inputs["labels"].numel() + 1):
            for layer, share in Sweep(oracle, {**inputs, "labels": inputs["labels"][..., :length]}).run().items():
                shares.setdefault(layer, []).append(share)
    return {layer: torch.stack(values).mean(0) for layer, values in shares.items()}
