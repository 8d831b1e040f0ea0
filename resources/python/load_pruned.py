"""Loads a compact Headscope export, whose pruned heads and feed-forward units are cut out, in Transformers 5.

    from load_pruned import load_pruned
    from transformers import AutoTokenizer

    model = load_pruned("path/to/export")
    tokenizer = AutoTokenizer.from_pretrained("path/to/export")

Transformers' auto classes do the same when given `trust_remote_code=True`. The model is of its ordinary Transformers
class, with narrower projections. Its `save_pretrained()` writes another compact folder.
"""

import copy
import functools
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import safetensors
import torch
import transformers
from torch import nn

# Before 5.15, T5 does not go through the attention interface.
if tuple(map(int, transformers.__version__.split(".")[:2])) < (5, 15):
    raise ImportError(
        f"load_pruned.py needs Transformers 5.15 or later, not {transformers.__version__}. "
        "Run: pip install --upgrade transformers"
    )

__all__ = ["PrunedModel", "load_pruned"]

_MANIFEST = "kept_heads.json"
_VERSIONS = (1, 2)
_ATTENTION = "headscope_compact"
_HERE = Path(__file__).absolute().parent  # Not resolved: in the Hub's cache, files are links into another folder.


class _Family(NamedTuple):
    """Names within the module that holds a family's query projection, and a feed-forward's within its layer."""

    inputs: tuple[str, ...]  # Query, key and value, or one projection that fuses them.
    output: str  # A leading dot starts from the module's parent.
    head_size: str
    feed_forward: tuple[str, ...]  # The inputs that it may have, then its output.
    is_decoder_only: bool = False


_DENSE = ("intermediate.dense", "output.dense")
_BERT = _Family(("query", "key", "value"), ".output.dense", "attention_head_size", _DENSE)
_BART = _Family(("q_proj", "k_proj", "v_proj"), "out_proj", "head_dim", ("fc1", "fc2"))
_GATED = ("mlp.up_proj", "mlp.gate_proj", "mlp.gate_up_proj", "mlp.down_proj")
_LLAMA = _Family(("q_proj", "k_proj", "v_proj"), "o_proj", "head_dim", _GATED, is_decoder_only=True)
_NEOX = ("mlp.dense_h_to_4h", "mlp.dense_4h_to_h")
_T5 = tuple(f"DenseReluDense.{name}" for name in ("wi", "wi_0", "wi_1", "wo"))
_FAMILIES = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "electra"), _BERT),
    **dict.fromkeys(("bart", "marian", "m2m_100"), _BART),
    **dict.fromkeys(("llama", "mistral", "olmo2", "qwen2", "qwen3", "gemma2", "gemma3", "gemma3_text"), _LLAMA),
    "distilbert": _Family(("q_lin", "k_lin", "v_lin"), "out_lin", "attention_head_size", ("ffn.lin1", "ffn.lin2")),
    "modernbert": _Family(("Wqkv",), "Wo", "head_dim", ("mlp.Wi", "mlp.Wo")),
    "mpnet": _Family(("q", "k", "v"), "o", "attention_head_size", _DENSE),
    "deberta-v2": _Family(("query_proj", "key_proj", "value_proj"), ".output.dense", "attention_head_size", _DENSE),
    "gpt_neox": _Family(("query_key_value",), "dense", "head_size", _NEOX, is_decoder_only=True),
    "phi3": _Family(("qkv_proj",), "o_proj", "head_dim", _GATED, is_decoder_only=True),
    "gpt2": _Family(("c_attn",), "c_proj", "head_dim", ("mlp.c_fc", "mlp.c_proj"), is_decoder_only=True),
    "t5": _Family(("q", "k", "v"), "o", "key_value_proj_dim", _T5),
}
# What published checkpoints carry and their task does not use: the heads of pre-training, and buffers of old versions.
_LEFTOVER = re.compile(
    r"pooler\.dense\.|^(cls\.|lm_head\.|vocab_|decoder\.(weight|bias)$|final_logits_bias)|\.attn\.(masked_)?bias$"
    r"|embeddings\.token_type_ids|coder\.version|embed_positions\.(_float_tensor|weights)"
    r"|_predictions\.|^generator_lm_head\.|^head\.|embeddings\.position_|embeddings_project\.|^embed_out\."
    r"|\.attention\.(masked_)?bias$"
)


def load_pruned(folder: str | os.PathLike[str] = _HERE, **options: Any) -> Any:
    """Returns the model in `folder`, by default the folder of this file, ready for inference.

    `options` go to `from_pretrained()`: `dtype`, `device_map`, `attn_implementation` ("sdpa" or "eager") and so on.
    Without `dtype` no weight is rounded: the model has the type of its tensors, or float32 if they differ.
    """
    folder = Path(folder)
    kept_heads, widths = _read_manifest(folder / _MANIFEST)
    config = transformers.AutoConfig.from_pretrained(folder)
    if config.model_type not in _FAMILIES:
        raise ValueError(f"{folder} is a {config.model_type} model. Use the load_pruned.py that came with it.")
    ordinary = _class_of(config, folder)

    def build(model: Any, *arguments: Any, **keywords: Any) -> None:
        ordinary.__init__(model, *arguments, **keywords)
        _cut_heads(model, kept_heads, folder / _MANIFEST)
        _cut_units(model, widths, folder / _MANIFEST)

    # Transformers builds a model without memory and then fills it. Cutting in between leaves it all the rest:
    # shards, old tensor names, tied weights, devices and generation settings.
    cut: Any = type(ordinary.__name__, (ordinary,), {"__init__": build, "__module__": ordinary.__module__})
    if all(options.get(key) in (None, "auto") for key in ("dtype", "torch_dtype")):
        options |= {"dtype": _lossless_dtype(folder), "torch_dtype": None}
    # Misshapen tensors are refused below, where the message does not advise starting them afresh.
    options |= {"output_loading_info": True, "ignore_mismatched_sizes": True, "use_safetensors": True}
    model, report = cut.from_pretrained(folder, **options)
    _require_exact_fit(folder, report)
    model.__class__ = ordinary
    _require_known_attention(model.config)
    scripts = [Path(__file__), folder / "to_onnx.py"]
    companions = {path.name: path.read_bytes() for path in (*scripts, folder / _MANIFEST) if path.exists()}
    model.save_pretrained = functools.partial(_save, model, companions)
    return model


class PrunedModel:
    """What config.json names under `auto_map`. It has just what the auto classes call."""

    @classmethod
    def register_for_auto_class(cls, auto_class: object) -> None:
        """The model is of a stock class, which must not be marked as remote code."""

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **options: Any) -> Any:
        if not Path(name).is_dir():
            hub = {
                key: options.pop(key)
                for key in ("revision", "token", "cache_dir", "local_files_only")
                if key in options
            }
            name = str(huggingface_hub.snapshot_download(str(name), **hub))
        return load_pruned(Path(name, options.pop("subfolder", None) or ""), **options)


def _read_manifest(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The kept heads, and the widths of the narrowed feed-forwards."""
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing. Give a compact export; others load with from_pretrained().")
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(manifest, dict) or manifest.get("format") != "headscope-compact":
        raise ValueError(f'{path} lacks "format": "headscope-compact". Export the model again.')
    if (version := manifest.get("version")) not in _VERSIONS:
        raise ValueError(
            f"{path} has version {version} of the compact format, and this load_pruned.py reads up to "
            f"version {_VERSIONS[-1]}. Use the load_pruned.py that came with the export."
        )
    if not isinstance(kept_heads := manifest.get("kept_heads"), dict):
        raise ValueError(f'{path} lacks "kept_heads". Export the model again.')
    if not isinstance(widths := manifest.get("feed_forward_widths") if version > 1 else {}, dict):
        raise ValueError(f'{path} lacks "feed_forward_widths". Export the model again.')
    return kept_heads, widths


def _class_of(config: Any, folder: Path) -> Any:
    """By task, as Headscope chooses: `architectures` may be absent, or name a class for pre-training."""
    modules = json.loads(path.read_bytes()) if (path := folder / "modules.json").is_file() else []
    named = config.architectures[0] if config.architectures else ""
    for auto_class in getattr(config, "auto_map", None) or ():
        mapping = getattr(getattr(transformers, auto_class, None), "_model_mapping", {})
        if getattr(saved_from := mapping.get(type(config), None), "__name__", None) == named:
            return saved_from
    is_bare = named.endswith("Model") and not (
        config.is_encoder_decoder or _FAMILIES[config.model_type].is_decoder_only
    )
    if is_bare or any(module["type"].endswith(".Pooling") for module in modules):
        return transformers.MODEL_MAPPING[type(config)]
    if named.endswith("ForTokenClassification"):
        return transformers.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING[type(config)]
    has_labels = not {"id2label", "num_labels"}.isdisjoint(json.loads((folder / "config.json").read_bytes()))
    if named.endswith("ForSequenceClassification") or (
        not named and has_labels and config.model_type not in ("t5", "marian", "m2m_100")
    ):
        return transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)]
    if config.is_encoder_decoder:
        return transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING[type(config)]
    if _FAMILIES[config.model_type].is_decoder_only:
        return transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    return transformers.MODEL_FOR_MASKED_LM_MAPPING[type(config)]


def _lossless_dtype(folder: Path) -> torch.dtype:
    stored: set[str] = set()
    for path in folder.glob("*.safetensors"):
        with safetensors.safe_open(path, "pt") as file:
            stored.update(file.get_slice(name).get_dtype() for name in file.keys())  # noqa: SIM118
    floats = {name for name in stored if "F" in name}
    return torch.float16 if floats == {"F16"} else torch.bfloat16 if floats == {"BF16"} else torch.float32


def _require_exact_fit(folder: Path, report: dict[str, Any]) -> None:
    faults = [f"{name} is missing" for name in report["missing_keys"] if not name.startswith("pooler.")]
    faults += [f"{name} has no place" for name in report["unexpected_keys"] if not _LEFTOVER.search(name)]
    faults += [f"{name} has the shape {list(has)}, not {list(needs)}" for name, has, needs in report["mismatched_keys"]]
    if faults:
        listed = "; ".join(sorted(faults)[:5]) + ("; and more" if len(faults) > 5 else "")
        raise ValueError(f"The weights in {folder} do not fit its config.json and {_MANIFEST}: {listed}.")


def _require_known_attention(config: Any) -> None:
    if (name := config._attn_implementation) not in ("sdpa", "eager"):
        raise ValueError(f'A compact model runs with attn_implementation="sdpa" or "eager", not "{name}".')


def _save(model: Any, companions: dict[str, bytes], save_directory: str, **options: Any) -> None:
    """The weights mean nothing without the manifest, and something else beside another model's."""
    if options.get("push_to_hub"):
        raise ValueError(f"That would upload the weights without {_MANIFEST}. Call push_to_hub() on the model.")
    save = functools.partial(type(model).save_pretrained, model, save_directory, **options)
    if not options.get("is_main_process", True):
        save()
        return
    os.makedirs(save_directory, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=save_directory) as staging:
        for name, content in companions.items():
            Path(staging, name).write_bytes(content)
        # Should saving stop halfway, a manifest of other heads must not remain.
        manifest = Path(save_directory, _MANIFEST)
        if manifest.exists() and manifest.read_bytes() != companions[_MANIFEST]:
            manifest.unlink()
        save()
        for name in companions:
            Path(staging, name).replace(Path(save_directory, name))


def _layer_of(name: str, family: _Family) -> str:
    parts = name.split(".")
    kind = "dec" if family.is_decoder_only or "decoder" in parts else "enc"
    kind = "cross" if parts[-1] in ("EncDecAttention", "encoder_attn") else kind
    return f"{kind}.{next(filter(str.isdigit, parts))}"


def _cut_units(model: Any, widths: dict[str, Any], manifest: Path) -> None:
    family = _FAMILIES[model.config.model_type]
    *inputs, output = family.feed_forward
    modules = {name: module for name, module in model.named_modules() if "vision_tower" not in name}
    left = dict(widths)
    for name, whole in modules.items():
        stem = name.removesuffix(output)
        own = [stem + module for module in inputs if stem != name and stem + module in modules]
        if not own or (units := left.pop(_layer_of(name, family), None)) is None:
            continue
        full, width = _features(whole)
        if not isinstance(units, int) or not 0 <= units <= full:
            raise ValueError(f"{manifest}: {_layer_of(name, family)} should have from 0 to {full} units, not {units}.")
        for module in own:
            runs = _features(modules[module])[1] // full
            narrow = _resized(modules[module], width, runs * units)
            model.set_submodule(module, narrow if units else _Headless(narrow, runs))
        narrow = _resized(whole, units, width)
        model.set_submodule(name, narrow if units else _Headless(narrow, width))
    if left:
        raise ValueError(f"{manifest} has widths for layers that config.json lacks: {', '.join(sorted(left))}.")


def _cut_heads(model: Any, kept_heads: dict[str, Any], manifest: Path) -> None:
    family = _FAMILIES[model.config.model_type]
    layers = {}
    for name, module in model.named_modules():
        if hasattr(module, family.inputs[0]) and "vision_tower" not in name:
            layers[_layer_of(name, family)] = name
    if unmatched := layers.keys() ^ kept_heads.keys():
        raise ValueError(f"{manifest} and config.json do not list the same layers: {', '.join(sorted(unmatched))}.")
    for layer, name in layers.items():
        attention = model.get_submodule(name)
        features = _features(model.get_submodule(_output_of(name, family)))[0]
        count, kept = features // getattr(attention, family.head_size), kept_heads[layer]
        if not isinstance(kept, list) or kept != [head for head in range(count) if head in kept]:
            raise ValueError(f"{manifest}: {layer} should list heads from 0 to {count - 1} in order, not {kept}.")
        if len(kept) < count:
            _cut_layer(model, name, family, kept)


def _output_of(name: str, family: _Family) -> str:
    return name.rpartition(".")[0] + family.output if family.output[0] == "." else f"{name}.{family.output}"


def _cut_layer(model: Any, name: str, family: _Family, kept: list[int]) -> None:
    attention = model.get_submodule(name)
    size = getattr(attention, family.head_size)
    group_of = [head // getattr(attention, "num_key_value_groups", 1) for head in kept]
    groups = [[index for index, own in enumerate(group_of) if own == group] for group in sorted(set(group_of))]
    is_fused = len(family.inputs) == 1
    counts = [len(kept) + 2 * len(groups)] if is_fused else [len(kept), len(groups), len(groups)]
    for child, count in zip(family.inputs, counts, strict=True):
        whole = getattr(attention, child)
        narrow = _resized(whole, _features(whole)[0], count * size)
        setattr(attention, child, narrow if kept else _Headless(narrow, (3 if is_fused else 1) * size))
    output = _output_of(name, family)
    whole = model.get_submodule(output)
    width = _features(whole)[1]
    narrow = _resized(whole, len(kept) * size, width)
    model.set_submodule(output, narrow if kept else _Headless(narrow, width))

    if hasattr(attention, "split_size"):
        attention.split_size = max(len(kept), 1) * size
    if hasattr(attention, "num_key_value_groups"):
        attention.num_key_value_groups = max(map(len, groups), default=1)
    if hasattr(attention, "num_key_value_heads"):
        attention.num_key_value_heads = max(len(groups), 1)
    if model.config.model_type in ("mpnet", "deberta-v2"):
        # These two have attention of their own, in which a layer without heads runs one head of zeros.
        attention.num_attention_heads = max(len(kept), 1)
        attention.all_head_size = attention.num_attention_heads * size
        if model.config.model_type == "mpnet":
            attention.register_forward_pre_hook(functools.partial(_with_own_bias, kept or [0]))
    elif not kept or model.config.model_type in ("t5", "phi3") or len(set(map(len, groups))) > 1:
        attention.config = _Detour(attention.config, kept, groups)


def _with_own_bias(kept: list[int], _: nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    states, mask, bias, *rest = arguments
    return states, mask, bias[:, kept], *rest


def _features(projection: Any) -> tuple[int, int]:
    """Inputs and outputs. GPT-2's Conv1D is a transposed Linear."""
    rows, columns = projection.weight.shape
    return (columns, rows) if isinstance(projection, nn.Linear) else (rows, columns)


def _resized(projection: Any, inputs: int, outputs: int) -> Any:
    narrow = copy.deepcopy(projection)
    if isinstance(narrow, nn.Linear):
        narrow.out_features, narrow.in_features = shape = outputs, inputs
    else:
        narrow.nx, narrow.nf = shape = inputs, outputs
    narrow.weight = nn.Parameter(projection.weight.new_empty(shape))
    if projection.bias is not None:
        narrow.bias = nn.Parameter(projection.bias.new_empty(outputs))
    return narrow


class _Headless(nn.Module):
    """A projection in a layer without heads or units. It holds the empty tensors, and yields its bias or else zeros.

    Queries, keys and values are one head of zeros, since a cache without elements takes its length to be 0.
    """

    def __init__(self, projection: Any, width: int) -> None:
        super().__init__()
        self.weight, self.bias, self.width = projection.weight, projection.bias, width

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        zeros = states.new_zeros(*states.shape[:-1], self.width)
        return zeros if self.bias is None or self.bias.numel() == 0 else zeros + self.bias


class _Detour:
    """Stands for the config in one attention module, so that it alone calls `attend` as its attention function."""

    _attn_implementation = _ATTENTION

    def __init__(self, config: Any, kept: list[int], groups: list[list[int]]) -> None:
        self.config, self.kept = config, kept
        self.num_attention_heads = max(len(kept), 1)
        # Grouped attention needs groups of one size. Repeating queries gives that without copying the cache.
        size = max(map(len, groups), default=0)
        self.evened = [index for group in groups for index in group + group[:1] * (size - len(group))]
        self.wanted = [self.evened.index(index) for index in range(len(kept))]

    def __getattr__(self, name: str) -> Any:
        if name == "config" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.config, name)

    def attend(self, module: nn.Module, query: torch.Tensor, key: torch.Tensor, *rest: Any, **options: Any) -> Any:
        """Takes [batch, heads, tokens, size]; returns [batch, tokens, heads, size] and, if eager, the weights."""
        _require_known_attention(self.config)
        is_eager = self.config._attn_implementation == "eager"
        if not self.kept:
            weights = query.new_zeros(query.shape[0], 0, query.shape[2], key.shape[2]) if is_eager else None
            return query.transpose(1, 2), weights
        if options.get("position_bias") is not None:
            # T5 hands the bias of all the original heads from layer to layer.
            options["position_bias"] = options["position_bias"][:, self.kept]
        source = sys.modules[type(module).__module__]
        function = source.eager_attention_forward if is_eager else source.ALL_ATTENTION_FUNCTIONS["sdpa"]
        if len(self.evened) == len(self.kept):
            return function(module, query, key, *rest, **options)
        output, weights = function(module, query[:, self.evened], key, *rest, **options)
        return output[:, :, self.wanted], None if weights is None else weights[:, self.wanted]


def _attend(module: Any, *arguments: Any, **options: Any) -> Any:
    # Every export's copy of this file registers the same name, so the function only passes the call on.
    return module.config.attend(module, *arguments, **options)


transformers.AttentionInterface.register(_ATTENTION, _attend)
