"""What users make of a checkpoint: older configs, heads cut out by Transformers 4, and LoRA adapters."""

import json
import re
import shutil

import peft
import safetensors.torch
import torch
import transformers
from oracle import AUTO_CLASSES

# None removes a key. Most are Transformers 4's spellings.
OLD_ROPE = {"rope_parameters": None, "dtype": None, "torch_dtype": "bfloat16"}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512}
CONFIG_CHANGES = {
    "llama": [
        {**OLD_ROPE, "rope_theta": 90.0},
        {**OLD_ROPE, "rope_scaling": {"type": "linear", "factor": 3.0}},
        {**OLD_ROPE, "rope_theta": 70.0, "rope_scaling": {"type": "dynamic", "factor": 2.0}},
        {**OLD_ROPE, "rope_scaling": YARN},
        {**OLD_ROPE, "rope_scaling": {**YARN, "beta_fast": 8, "truncate": False, "mscale": 2, "mscale_all_dim": 0.5}},
    ],
    "qwen2": [
        {"layer_types": None, "max_window_layers": 1},
        {"layer_types": None, "use_sliding_window": False},
        {"rope_parameters": {**YARN, "attention_factor": 1.3}},
    ],
    "gemma3": [
        {
            **OLD_ROPE,
            "layer_types": None,
            "sliding_window_pattern": 3,
            "rope_theta": 50.0,
            "rope_local_base_freq": 20.0,
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
        }
    ],
    "modernbert-mlm": [
        {
            **OLD_ROPE,
            "layer_types": None,
            "global_attn_every_n_layers": 3,
            "global_rope_theta": 300.0,
            "local_rope_theta": 20.0,
        }
    ],
    "gpt-neox": [{"use_parallel_residual": False}, {**OLD_ROPE, "rotary_pct": 0.34, "rotary_emb_base": 40}],
    "mistral": [{"sliding_window": None}],
    "gemma2": [{"layer_types": None, "attn_logit_softcapping": None, "final_logit_softcapping": None}],
    "phi3": [
        {**OLD_ROPE, "sliding_window": 5},
        {**OLD_ROPE, "rope_scaling": {"type": "su", "short_factor": [1, 2, 3, 4], "long_factor": [2, 3, 5, 7]}},
    ],
    "deberta": [{"max_relative_positions": -1, "pos_att_type": "p2c|c2p"}],
    "gpt2": [{"scale_attn_by_inverse_layer_idx": True}, {"scale_attn_weights": False}],
    "bart-classifier": [{"scale_embedding": True}],
}

PRUNED = {"bert-pruned": "bert", "gpt2-pruned": "gpt2"}

# The base, the task and LoraConfig's options.
ADAPTERS = {
    "gpt2-lora": ("gpt2", "CAUSAL_LM", {"target_modules": ["c_attn", "c_proj"], "alpha_pattern": {"c_proj": 3}}),
    "roberta-lora": ("roberta-mlm", "SEQ_CLS", {"use_rslora": True, "bias": "all"}),
    "qwen2-lora": ("qwen2", "CAUSAL_LM", {"target_modules": ["embed_tokens", "k_proj"], "rank_pattern": {"k_proj": 5}}),
    "qwen3-lora": ("qwen3", "SEQ_CLS", {"target_modules": ["v_proj"], "added_tokens": 2}),
    "t5-lora": ("t5-gated", "SEQ_2_SEQ_LM", {"target_modules": ["q", "o", "wi_0", "lm_head"], "use_dora": True}),
}


def merged(settings, changes):
    result = dict(settings)
    for key, value in changes.items():
        result[key] = merged(result.get(key) or {}, value) if isinstance(value, dict) else value
        if value is None:
            del result[key]
    return result


def patched(checkpoint, changes, folder):
    shutil.copytree(checkpoint, folder, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(merged(config, changes), indent=2) + "\n")
    return folder


def write_pruned(folder, parent, off, heads=4):
    """Slices the tensors as Transformers 4's prune_heads did."""
    pruned = {}
    for _, layer, head in (name.split(".") for name in off.split(",")):
        pruned.setdefault(layer, []).extend(range(heads) if head == "*" else [int(head)])
    patched(parent, {"pruned_heads": pruned}, folder)
    tensors = {}
    for file in sorted(folder.glob("model*")):
        tensors |= safetensors.torch.load(file.read_bytes()) if file.suffix == ".safetensors" else {}
        file.unlink()
    axes = {
        r"self\.(query|key|value)\.|c_attn\.bias|attn\.c_proj\.weight": 0,
        r"attention\.output\.dense\.weight|c_attn\.weight": 1,
    }
    for name, tensor in tensors.items():
        for axis in (axis for pattern, axis in axes.items() if re.search(pattern, name)):
            kept = [head for head in range(heads) if head not in pruned.get(re.search(r"\d+", name)[0], [])]
            features = torch.arange(tensor.shape[axis]).view(3 if "c_attn" in name else 1, heads, -1)[:, kept]
            tensors[name] = tensor.index_select(axis, features.flatten())
    safetensors.torch.save_file(tensors, folder / "model.safetensors", {"format": "pt"})


def write_adapter(folder, base, task, options):
    torch.manual_seed(11)
    labels = {"num_labels": 3} if task == "SEQ_CLS" else {}
    model = AUTO_CLASSES[task].from_pretrained(folder.parent / base, dtype=torch.float32, **labels)
    options = dict(options)
    if added := options.pop("added_tokens", 0):
        model.resize_token_embeddings(model.config.vocab_size + added, mean_resizing=False)
        # Sentences end in this token, so pooling has to skip it.
        model.config.pad_token_id = transformers.AutoTokenizer.from_pretrained(folder.parent / base)(".").input_ids[0]
        model.config.save_pretrained(folder)
    model = peft.get_peft_model(model, peft.LoraConfig(task_type=task, r=2, lora_alpha=5, **options))
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data += 0.12 * torch.randn_like(parameter)
    model.peft_config["default"].base_model_name_or_path = f"../{base}"
    model.save_pretrained(folder, save_embedding_layers=bool(added))
    (folder / "README.md").unlink(missing_ok=True)
