"""Voita's LRP for one prediction at a time, over activations recorded from Transformers' own modules.

It shares no code with the engine: no packing, no fused weights, and attention's Jacobian written out by hand.
"""

import collections
import re

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import build_relative_position
from transformers.pytorch_utils import Conv1D

QUERY, KEY, VALUE = (rf"\.({name}|{name[0]})(_lin|_proj)?$" for name in ("query", "key", "value"))
# `weight` is [outputs, inputs], and None for a norm.
Call = collections.namedtuple("Call", "name module weight input output")


def guarded(output):
    return output + torch.where(output >= 0, 1, -1) * (0.01 * output.abs().mean(-1, keepdim=True) + 1e-30)


def rescale(parts, total):
    found = sum(part.sum() for part in parts)
    return [part * (total / found if found > 0 else 0) for part in parts]


def linear(relevance, weight, x):
    positive = weight.double().clamp(min=0)
    return rescale([(x * ((relevance / guarded(x @ positive.T)) @ positive)).abs()], relevance.sum())[0]


def rotate(x, cosines, sines):
    size = x.shape[-1] if isinstance(cosines, int) else cosines.shape[-1]
    first, second = x[..., :size].chunk(2, -1)
    return torch.cat([x[..., :size] * cosines + torch.cat([-second, first], -1) * sines, x[..., size:]], -1)


def with_outputs(call, outputs):
    return call._replace(weight=call.weight[outputs], output=call.output[:, outputs])


def part_of(call, index, count):
    return call._replace(weight=call.weight.chunk(count)[index], output=call.output.chunk(count, 1)[index])


class Sweep:
    def __init__(self, oracle, inputs):
        self.oracle = oracle
        self.recorded, self.head_norms, self.angles = [], {}, {}
        hooks = []
        for name, module in oracle.model.named_modules():
            if isinstance(module, torch.nn.Linear | Conv1D) or "Norm" in type(module).__name__ or "attn_norm" in name:
                hooks.append(module.register_forward_hook(self.recorder(name)))
            elif name.endswith(("attn", "attention")):
                hooks.append(module.register_forward_pre_hook(self.record_angles, with_kwargs=True))
        self.weights = oracle.attention(inputs)
        for hook in hooks:
            hook.remove()
        self.layers = {module: layer for layer, module in oracle.projections.items()}
        self.family = oracle.config.model_type
        self.norm_first = self.family in {"t5", "m2m_100", "modernbert"} or oracle.input_kind == "dec"

    def recorder(self, name):
        def record(module, inputs, output):
            if name.endswith(("q_norm", "k_norm")):
                self.head_norms[name] = output[0].double()
                return
            weight = module.weight.T if isinstance(module, Conv1D) else None
            weight = module.weight if isinstance(module, torch.nn.Linear) else weight
            rows = (tensor.flatten(0, -2).double() for tensor in (inputs[0], output))
            self.recorded.append(Call(name, module, weight, *rows))

        return record

    def record_angles(self, module, _, keywords):
        if "position_embeddings" in keywords:
            self.angles[module] = [values[0].double() for values in keywords["position_embeddings"]]

    def run(self, row, contrast=None):
        """Each head's share of its layer's relevance for the prediction in that row, by (kind, layer).

        With a contrast of two tokens, the difference of their logits is explained.
        """
        self.calls, self.shares, self.at_encoder_output = list(self.recorded), {}, 0
        self.beside_attention = 0
        relevance = self.output(row, contrast)
        layers = {kind: sum(own == kind for own, _ in self.weights) for kind in ("enc", "dec")}
        if self.oracle.config.is_encoder_decoder:
            self.stack(relevance, 3 * layers["dec"])
            if self.calls[-1].name.endswith("layernorm_embedding"):
                self.calls.pop()
            relevance = self.at_encoder_output
        self.stack(relevance, 2 * layers[self.oracle.input_kind])
        return self.shares

    def output(self, row, contrast):
        call = self.calls.pop()
        # A decoder's classifier scores every token, and the last one counts.
        row = -1 if self.oracle.classifies else row
        if contrast:
            weight = (call.weight[contrast[0]] - call.weight[contrast[1]])[None]
            call = call._replace(weight=weight, output=call.output[:, :1])
        seed = torch.zeros_like(call.output)
        seed[row, (call.output + getattr(self.oracle.model, "final_logits_bias", 0))[row].argmax()] = 1
        relevance = linear(seed, call.weight, call.input)
        if self.oracle.translates or self.oracle.input_kind == "dec":
            return relevance
        while (call := self.calls.pop()).weight is None:
            pass
        relevance = linear(relevance, call.weight, call.input)
        if not self.oracle.classifies:
            return relevance
        states = self.calls[-1].output
        if getattr(self.oracle.config, "classifier_pooling", "") == "mean":
            return rescale([(states * relevance / guarded(call.input)).abs()], relevance.sum())[0]
        spread = torch.zeros_like(states)
        spread[-1 if self.family == "bart" else 0] = relevance[0]
        return spread

    def stack(self, relevance, branches):
        if self.norm_first:
            self.calls.pop()
        for _ in range(branches):
            relevance = self.branch(relevance)

    def branch(self, relevance):
        norm = None if self.calls[-1].weight is not None else self.calls.pop()
        projection = self.calls.pop()
        output = norm.output if norm and self.norm_first else projection.output
        inner = []
        while self.calls and self.calls[-1].weight is not None:
            inner.append(self.calls.pop())
        is_attention = projection.module in self.layers
        is_beside = not is_attention and getattr(self.oracle.config, "use_parallel_residual", False)
        if self.family == "olmo2":
            residual = inner[0].input
        else:
            residual = self.calls.pop().input if self.norm_first else norm.input - output
        if is_beside:
            residual = residual + self.calls[-1].output

        ratio = relevance / guarded(residual + output)
        at_hidden = linear((output * ratio).abs(), projection.weight, projection.input)
        at_residual, at_hidden = rescale([(residual * ratio).abs(), at_hidden], relevance.sum())
        if is_attention:
            beside, self.beside_attention = self.beside_attention, 0
            return at_residual + beside + self.attention(at_hidden, self.layers[projection.module], inner)
        call = next(call for call in inner if not call.name.endswith(("wi_0", "gate_proj")))
        call = part_of(call, 1, 2) if call.name.endswith(("Wi", "gate_up_proj")) else call
        if is_beside:
            self.beside_attention = linear(at_hidden, call.weight, call.input)
            return at_residual
        return at_residual + linear(at_hidden, call.weight, call.input)

    def attention(self, relevance, layer, calls):
        weights = self.weights[layer].double()
        size = relevance.shape[1] // len(weights)
        # DeBERTa projects its distances last.
        distances = calls[:2] if self.family == "deberta-v2" else []
        if len(calls) == 1:
            outputs = torch.arange(len(calls[0].weight))
            keys = (len(outputs) - relevance.shape[1]) // 2
            runs = outputs.split([relevance.shape[1], keys, keys])
            if self.family == "gpt_neox":
                runs = outputs.view(-1, 3, size).transpose(0, 1).flatten(1)
            calls = [with_outputs(calls[0], run) for run in runs]
        else:
            calls = [
                next(c for c in calls[len(distances) :] if re.search(role, c.name)) for role in (QUERY, KEY, VALUE)
            ]
        parent = calls[0].name.rpartition(".")[0]
        module = self.oracle.model.get_submodule(parent)
        cosines, sines = self.angles.get(module, (1, 0))

        def split(tensor):
            return tensor.unflatten(1, (-1, size)).transpose(0, 1)

        def merge(tensor):
            return tensor.transpose(0, 1).flatten(1)

        def normalised(call, norm):
            # Gemma normalises [heads, tokens, size], and Qwen [tokens, heads, size].
            heads = self.head_norms.get(f"{parent}.{norm}")
            if heads is None or self.family == "olmo2":
                return split(call.output if heads is None else heads)
            return heads if "gemma" in self.family else heads.transpose(0, 1)

        if relevance.sum() > 0:
            self.shares[layer] = split(relevance).sum((1, 2)) / relevance.sum()
        q, k, v = normalised(calls[0], "q_norm"), normalised(calls[1], "k_norm"), split(calls[2].output)
        group = len(q) // len(k)
        turned_q = rotate(q, cosines, sines)
        turned_k, values = (x.repeat_interleave(group, 0) for x in (rotate(k, cosines, sines), v))
        seed = split(relevance / guarded(merge(weights @ values)))
        at_weights = seed @ values.mT
        at_scores = weights * (at_weights - (at_weights * weights).sum(-1, keepdim=True))
        scale = {"t5": 1, "deberta-v2": (3 * size) ** -0.5}.get(self.family, getattr(module, "scaling", size**-0.5))
        at_scores *= scale
        if self.family == "gemma2":
            at_scores *= 1 - (turned_q @ turned_k.mT * scale / module.attn_logit_softcapping).tanh().square()
        at_q = at_scores @ turned_k
        at_k, at_v = (x.unflatten(0, (-1, group)).sum(1) for x in (at_scores.mT @ turned_q, weights.mT @ seed))
        if distances:
            buckets = module.position_buckets
            rows = build_relative_position(q, k, buckets, module.max_relative_positions)[0] + buckets
            of_keys, of_queries = (split(call.output)[:, rows.clamp(0, 2 * buckets - 1)] for call in distances)
            at_q = at_q + torch.einsum("hij,hijd->hid", at_scores, of_keys)
            at_k = at_k + torch.einsum("hij,hijd->hjd", at_scores, of_queries)
        parts = [q * rotate(at_q, cosines, -sines), k * rotate(at_k, cosines, -sines), v * at_v]
        parts = rescale([merge(part).abs() for part in parts], relevance.sum())

        def through(first, last):
            weight = torch.cat([call.weight for call in calls[first:last]])
            return linear(torch.cat(parts[first:last], 1), weight, calls[first].input)

        if layer[0] != "cross":
            return through(0, 3)
        self.at_encoder_output = self.at_encoder_output + through(1, 3)
        return through(0, 1)


@torch.no_grad()
def relevance(oracle, examples):
    """The mean share over every prediction of every example."""
    shares = {}
    for example in examples:
        inputs, rows, _ = oracle.inputs(example)
        sweep = Sweep(oracle, inputs)
        for row in rows:
            for layer, share in sweep.run(row).items():
                shares.setdefault(layer, []).append(share)
    return {layer: torch.stack(values).mean(0) for layer, values in shares.items()}
