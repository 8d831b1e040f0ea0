"""Switches heads off in an ordinary Transformers model, or cuts them out."""

import contextlib
import copy
import functools
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from ._errors import InputError
from ._runtime import engine, torch

Heads: TypeAlias = str | Iterable[str] | Mapping[int, Iterable[int]] | Mapping[str, Iterable[int]]


class _Layer(NamedTuple):
    """One attention module. `kept` has the original numbers of the heads that are left, in their order."""

    path: str
    head_size: int
    head_count: int
    # The query heads that share a key and a value.
    group_size: int
    kept: list[int]


class _Silencer:
    """The hook that zeroes some inputs of an output projection. A copy of the model shares it, and so loses it too."""

    def __init__(self, features: list[int]) -> None:
        self.features = features

    def __call__(self, _: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        states = arguments[0].clone()
        states[..., self.features] = 0
        return states, *arguments[1:]

    def __deepcopy__(self, _: Any) -> "_Silencer":
        return self


@contextlib.contextmanager
def masked(model: Any, heads: Heads) -> Iterator[Any]:
    """Within the block, these heads of a Transformers model give zeros. No weight changes.

    Args:
        model: Of any family that Headscope opens.
        heads: Names, as in "enc.0.3,cross.5.*", or `{layer: [heads]}`. A layer that is a bare number is the encoder's,
            if the model has one.
    """
    family, layers = _layers_of(inner := _unwrapped(model))
    with contextlib.ExitStack() as hooks:
        # Code that was compiled earlier would not call the hooks.
        if "torch._dynamo" in sys.modules:
            hooks.enter_context(torch.compiler.set_stance("force_eager"))
        for name, off in _heads_named(heads, layers).items():
            layer = layers[name]
            output = inner.get_submodule(_compact()._output_of(layer.path, family))
            silencer = _Silencer(_features_of([layer.kept.index(head) for head in off], layer.head_size))
            hooks.enter_context(output.register_forward_pre_hook(silencer))
            hooks.callback(silencer.features.clear)
        yield model


def prune_heads(model: Any, heads: Heads) -> None:
    """Cut these heads out of a Transformers model, which then computes as it does under `masked`.

    Heads keep their original numbers, so it can be called again. Make optimisers afterwards, as parameters are
    replaced. `save_pretrained()` then writes a compact export, which loads with `trust_remote_code=True`.

    Args:
        model: Of any family that Headscope opens but OLMo 2.
        heads: As for `masked`.
    """
    family, layers = _layers_of(model := _unwrapped(model))
    _require_unmasked(model, "Cut heads out before or after it.")
    named = _heads_named(heads, layers)
    if model.config.model_type == "olmo2":
        raise InputError("OLMo 2's norms span all heads, so none can be cut out. Use headscope.masked().")
    if model.config._attn_implementation not in ("sdpa", "eager"):
        raise InputError('Heads can be cut out only under attn_implementation="sdpa" or "eager".')
    for name in named:
        _require_plain_weights(model, layers[name], family)
    for name, off in named.items():
        kept = [head for head in layers[name].kept if head not in off]
        _cut(model, layers[name], family, kept)
        layers[name] = layers[name]._replace(kept=kept)
    if named:
        _save_as_compact(model, {name: layer.kept for name, layer in layers.items()})


def self_contained(model: Any) -> Any:
    """The model, or a copy of it, whose `save_pretrained()` writes all that it computes with."""
    _require_unmasked(model, "Open it outside, and give those heads as `off`.")
    inner = _unwrapped(model)
    adapted = next((module for module in model.modules() if hasattr(module, "peft_config")), None)
    if adapted is None:
        return inner
    is_disabled = any(getattr(module, "disable_adapters", False) is True for module in model.modules())
    if is_disabled or not hasattr(adapted, "merge_and_unload"):
        raise InputError(
            "This model's adapter cannot be merged as it is. Give the adapter's folder, or a PeftModel with LoRA."
        )
    return copy.deepcopy(adapted).merge_and_unload()


def _unwrapped(model: Any) -> Any:
    """Without what torch.compile, DataParallel or PEFT have put around it."""
    modules = model.modules() if isinstance(model, torch.nn.Module) else ()
    return next((one for one in modules if isinstance(one, _compact().transformers.PreTrainedModel)), model)


def _require_unmasked(model: Any, remedy: str) -> None:
    hooks = (hook for module in model.modules() for hook in module._forward_pre_hooks.values())
    if any(isinstance(hook, _Silencer) and hook.features for hook in hooks):
        raise InputError(f"The model is within headscope.masked(). {remedy}")


def _compact() -> ModuleType:
    """The loader of compact exports knows the families. Only now is Transformers imported."""
    from . import load_pruned

    return load_pruned


def _companions_of(model: Any) -> dict[str, bytes]:
    """The files that a model without some heads saves beside its weights."""
    save = getattr(model, "save_pretrained", None)
    return save.args[1] if isinstance(save, functools.partial) else {}


def _manifest_of(model: Any) -> dict[str, Any]:
    return dict(json.loads(_companions_of(model).get(_compact()._MANIFEST, "{}")))


def _layers_of(model: Any) -> tuple[Any, dict[str, _Layer]]:
    compact = _compact()
    model_type = getattr(getattr(model, "config", None), "model_type", type(model).__name__)
    if (family := compact._FAMILIES.get(model_type)) is None:
        raise InputError(f"{model_type} is not supported. Give a model of: {', '.join(compact._FAMILIES)}.")
    config = model.config.get_text_config() if family.is_decoder_only else model.config
    kept_heads = _manifest_of(model).get("kept_heads", {})
    layers = {}
    for path, module in model.named_modules():
        if not hasattr(module, family.inputs[0]) or "vision_tower" in path:
            continue
        name = compact._layer_of(path, family)
        if "crossattention" in path:
            name = "cross" + name[3:]
        is_decoders = not name.startswith("enc") and hasattr(config, "decoder_attention_heads")
        count = config.decoder_attention_heads if is_decoders else config.num_attention_heads
        group_size = count // (getattr(config, "num_key_value_heads", None) or count)
        kept = kept_heads.get(name, list(range(count)))
        layers[name] = _Layer(path, getattr(module, family.head_size), count, group_size, kept)
    return family, layers


def _heads_named(heads: Heads, layers: dict[str, _Layer]) -> dict[str, set[int]]:
    """The engine reads the names, so that they mean what they do everywhere else."""
    if isinstance(heads, Mapping):
        kind = "enc" if "enc.0" in layers else "dec"
        heads = [
            f"{layer if '.' in str(layer) else f'{kind}.{int(layer)}'}.{head}"
            for layer, own in heads.items()
            for head in _numbers_of(own)
        ]
    text = heads if isinstance(heads, str) else ",".join(map(str, heads))
    counts = {name: layer.head_count for name, layer in layers.items()}
    return engine.heads_named(text, counts, {name: set(layer.kept) for name, layer in layers.items()})


def _numbers_of(heads: Any) -> list[int]:
    plain = heads.tolist() if hasattr(heads, "tolist") else heads
    items = plain if isinstance(plain, Iterable) and not isinstance(plain, str) else [plain]
    numbers = [item.tolist() if hasattr(item, "tolist") else item for item in items]
    if any(type(number) is not int for number in numbers):
        raise InputError(f"A layer's heads are given by their numbers, as in {{0: [1, 3]}}, and not as {heads!r}.")
    return numbers


def _features_of(places: Iterable[int], size: int) -> list[int]:
    return [place * size + offset for place in places for offset in range(size)]


def _projections_of(layer: _Layer, family: Any) -> list[str]:
    return [*(f"{layer.path}.{child}" for child in family.inputs), _compact()._output_of(layer.path, family)]


def _require_plain_weights(model: Any, layer: _Layer, family: Any) -> None:
    if "crossattention" in layer.path or hasattr(model.get_submodule(layer.path), "pos_key_proj"):
        raise InputError(f"Heads cannot be cut out of {layer.path}. Use headscope.masked().")
    for path in _projections_of(layer, family):
        projection = model.get_submodule(path)
        is_plain = type(projection).__module__ in ("torch.nn.modules.linear", "transformers.pytorch_utils")
        if not is_plain or projection.weight.is_meta:
            raise InputError(
                f"{path} is quantised, offloaded or under an adapter. Cut heads out of plain weights (an adapter's "
                "come from merge_and_unload()), or use headscope.masked()."
            )


def _cut(model: Any, layer: _Layer, family: Any, kept: list[int]) -> None:
    """The loader gives the layer its new shape, and the weights that stay are copied into that."""
    compact, attention = _compact(), model.get_submodule(layer.path)
    groups = sorted({head // layer.group_size for head in layer.kept})
    queries = [layer.kept.index(head) for head in kept]
    keys = sorted({groups.index(head // layer.group_size) for head in kept})
    if len(family.inputs) > 1:
        places = [queries, keys, keys]
    elif model.config.model_type == "gpt_neox":
        places = [[3 * query + part for query in queries for part in range(3)]]
    else:
        places = [queries + [len(layer.kept) + part * len(groups) + key for part in range(2) for key in keys]]

    paths = _projections_of(layer, family)
    wholes = [model.get_submodule(path) for path in paths]
    _forget_earlier_cut(attention, layer.group_size)
    compact._cut_layer(model, layer.path, family, kept)
    for path, whole, own in zip(paths, wholes, [*places, queries], strict=True):
        narrow, features, is_output = model.get_submodule(path), _features_of(own, layer.head_size), path == paths[-1]
        # GPT-2's Conv1D is a transposed Linear.
        cuts_columns = is_output != hasattr(whole, "nf")
        weights = {"weight": whole.weight[:, features] if cuts_columns else whole.weight[features]}
        if whole.bias is not None:
            weights["bias"] = whole.bias if is_output else whole.bias[features]
        narrow.load_state_dict(weights)
        narrow.train(whole.training)
        for name in weights:
            getattr(narrow, name).requires_grad_(getattr(whole, name).requires_grad)


def _forget_earlier_cut(attention: Any, group_size: int) -> None:
    """The loader expects a layer as it was built."""
    if hasattr(attention, "num_key_value_groups"):
        attention.num_key_value_groups = group_size
    if hasattr(getattr(attention, "config", None), "attend"):
        attention.config = attention.config.config
    for key, hook in list(attention._forward_pre_hooks.items()):
        if isinstance(hook, functools.partial) and hook.func.__name__ == "_with_own_bias":
            del attention._forward_pre_hooks[key]


def _save_as_compact(model: Any, kept_heads: dict[str, list[int]]) -> None:
    compact = _compact()
    manifest = {"format": "headscope-compact", "version": 1} | _manifest_of(model) | {"kept_heads": kept_heads}
    companions = _companions_of(model) | {
        "load_pruned.py": Path(__file__).with_name("load_pruned.py").read_bytes(),
        compact._MANIFEST: json.dumps(manifest).encode(),
    }
    model.save_pretrained = functools.partial(compact._save, model, companions)
    for name in dir(compact.transformers):
        mapping = (
            getattr(getattr(compact.transformers, name), "_model_mapping", {}) if name.startswith("AutoModel") else {}
        )
        if mapping.get(type(model.config), None) is type(model):
            model.config.auto_map = (getattr(model.config, "auto_map", None) or {}) | {name: "load_pruned.PrunedModel"}
