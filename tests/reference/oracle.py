"""What Transformers computes with heads switched off: the answers that Headscope is held to."""

import contextlib
import json
import re
from pathlib import Path

import torch
import transformers

# The output projection of each attention module, in any supported family.
PROJECTION = re.compile(
    r"\.(\d+)\.(?:attention\.(?:output\.dense|dense|out_lin|attn\.o)|attn\.(?:Wo|c_proj)|self_attn\.o(?:ut)?_proj"
    r"|layer\.0\.SelfAttention\.o|(?P<cross>layer\.1\.EncDecAttention\.o|encoder_attn\.out_proj))$"
)
AUTO_CLASSES = {
    "SEQ_CLS": transformers.AutoModelForSequenceClassification,
    "SEQ_2_SEQ_LM": transformers.AutoModelForSeq2SeqLM,
    "CAUSAL_LM": transformers.AutoModelForCausalLM,
    "MASKED_LM": transformers.AutoModelForMaskedLM,
}
DECODERS = {
    "gpt2",
    "llama",
    "qwen2",
    "qwen3",
    "gemma3_text",
    "gemma3",
    "gemma2",
    "gpt_neox",
    "mistral",
    "phi3",
    "olmo2",
}
WORD = 2**64


def task_of(config):
    if config.architectures[0].endswith("ForSequenceClassification"):
        return "SEQ_CLS"
    if config.is_encoder_decoder:
        return "SEQ_2_SEQ_LM"
    return "CAUSAL_LM" if config.model_type in DECODERS else "MASKED_LM"


def scrambled(value):
    value = (value + 0x9E3779B97F4A7C15) % WORD
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % WORD
    value = (value ^ value >> 27) * 0x94D049BB133111EB % WORD
    return value ^ value >> 31


def seeded_masks(ids, candidates, seed=0):
    """The positions to mask, by the rule in docs/methods.md."""
    key = seed
    for token in ids:
        key = scrambled(key ^ token)
    ranked = sorted(candidates, key=lambda position: scrambled(key + position))
    return sorted(ranked[: max(1, (len(ranked) * 15 + 50) // 100)])


class Oracle:
    def __init__(self, checkpoint, prefix="", attention="eager", languages=()):
        adapter, options = None, {}
        if (Path(checkpoint) / "adapter_config.json").exists():
            adapter = Path(checkpoint)
            settings = json.loads((adapter / "adapter_config.json").read_text())
            checkpoint = (adapter / settings["base_model_name_or_path"]).resolve()
            options = {"num_labels": 3} if settings["task_type"] == "SEQ_CLS" else {}
        config = transformers.AutoConfig.from_pretrained(checkpoint)
        self.task = settings["task_type"] if adapter else task_of(config)
        self.translates, self.classifies = self.task == "SEQ_2_SEQ_LM", self.task == "SEQ_CLS"
        self.model, self.loading = AUTO_CLASSES[self.task].from_pretrained(
            checkpoint, dtype=torch.float32, attn_implementation=attention, output_loading_info=True, **options
        )
        if adapter:
            import peft

            if (adapter / "config.json").exists():
                trained = transformers.AutoConfig.from_pretrained(adapter)
                self.model.resize_token_embeddings(trained.vocab_size, mean_resizing=False)
                self.model.config.pad_token_id = trained.pad_token_id
            self.model = peft.PeftModel.from_pretrained(self.model, adapter).get_base_model()
        self.config = getattr(self.model.config, "text_config", self.model.config)
        self.languages = dict(zip(("src_lang", "tgt_lang"), languages, strict=False))
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint, **self.languages)
        self.prefix = prefix
        self.input_kind = "dec" if config.model_type in DECODERS else "enc"
        self.projections = {
            ("cross" if match["cross"] else "dec" if "decoder." in name else self.input_kind, int(match[1])): module
            for name, module in self.model.named_modules()
            if (match := PROJECTION.search(name)) and "vision_tower" not in name
        }

    def head_count(self, kind):
        own = getattr(self.config, "decoder_attention_heads", None) if kind != "enc" else None
        return own or self.config.num_attention_heads

    @contextlib.contextmanager
    def gated(self, off=""):
        """Puts a gate on every head, closed for those in `off`, and yields the gates by (kind, layer)."""
        gates = {layer: torch.ones(self.head_count(layer[0])) for layer in self.projections}
        for name in filter(None, off.split(",")):
            kind, layer, head = name.split(".")
            gates[kind, int(layer)][slice(None) if head == "*" else int(head)] = 0

        def hook_for(gate):
            return lambda _, inputs: (inputs[0].unflatten(-1, (len(gate), -1)) * gate[:, None]).flatten(-2)

        hooks = [self.projections[layer].register_forward_pre_hook(hook_for(gate)) for layer, gate in gates.items()]
        try:
            yield gates
        finally:
            for hook in hooks:
                hook.remove()

    def encode(self, example, **options):
        texts = [self.prefix + example["text"]], [example["pair"]] if "pair" in example else None
        return self.tokenizer(*texts, return_tensors="pt", return_special_tokens_mask=True, **options)

    def content_positions(self, example):
        skipped = len(self.tokenizer(self.prefix, add_special_tokens=False).input_ids)
        return (self.encode(example).special_tokens_mask[0] == 0).nonzero().flatten().tolist()[skipped:]

    def inputs(self, example):
        """The model's arguments, the rows of its logits that predict, and their targets.

        An example has `text`, maybe `pair` and `max_length`, and for its task `label`, or `target` as text or ids.
        """
        cut = {"truncation": True, "max_length": example["max_length"]} if "max_length" in example else {}
        inputs = dict(self.encode(example, **cut))
        del inputs["special_tokens_mask"]
        if self.config.model_type not in ("bert", "electra"):
            inputs.pop("token_type_ids", None)
        ids = inputs["input_ids"][0]
        if self.classifies:
            return inputs, [0], torch.tensor([example["label"]])
        if self.translates:
            target = example["target"]
            targets = torch.tensor(self.tokenizer(text_target=target).input_ids if isinstance(target, str) else target)
            return {**inputs, "labels": targets[None]}, list(range(len(targets))), targets
        if self.task == "CAUSAL_LM":
            return inputs, list(range(len(ids) - 1)), ids[1:]
        rows = seeded_masks(ids.tolist(), self.content_positions(example))
        targets = ids[rows]
        ids[rows] = self.tokenizer.mask_token_id
        return inputs, rows, targets

    def predict(self, example):
        """Logits, a row for each target, and the targets."""
        inputs, rows, targets = self.inputs(example)
        return self.model(**inputs).logits.flatten(0, -2)[rows], targets

    def summed_loss(self, example):
        logits, targets = self.predict(example)
        return torch.nn.functional.cross_entropy(logits, targets, reduction="sum"), len(targets)

    @torch.no_grad()
    def logits(self, example):
        return self.predict(example)[0]

    @torch.no_grad()
    def loss(self, examples):
        losses, counts = zip(*map(self.summed_loss, examples), strict=True)
        return sum(loss.item() for loss in losses) / sum(counts)

    def spelling(self, token):
        return self.tokenizer.decode([token], skip_special_tokens=True) or self.tokenizer.convert_ids_to_tokens(token)

    @torch.no_grad()
    def generate(self, example, beam=1, max_new_tokens=200, **settings):
        source = self.encode(example).input_ids
        if self.languages:
            settings["forced_bos_token_id"] = self.tokenizer(text_target="").input_ids[0]
        tokens = self.model.generate(
            source, attention_mask=torch.ones_like(source), num_beams=beam, max_new_tokens=max_new_tokens, **settings
        )
        return tokens[0, 1:].tolist()

    @torch.no_grad()
    def output(self, example, *search, **settings):
        if self.translates:
            return self.tokenizer.decode(self.generate(example, *search, **settings), skip_special_tokens=True)
        if self.task == "CAUSAL_LM":
            return self.spelling(self.model(**self.inputs(example)[0]).logits[0, -1].argmax().item())
        best = self.logits(example).argmax(1).tolist()
        if self.classifies:
            return self.config.id2label[best[0]]
        return " ".join(self.spelling(token).strip(" \t\r\n") for token in best)

    def against_dense(self, examples, off):
        dense = torch.cat([self.logits(example) for example in examples]).double().log_softmax(1)
        with self.gated(off):
            masked = torch.cat([self.logits(example) for example in examples]).double().log_softmax(1)
        return {
            "agreement": 100 * (dense.argmax(1) == masked.argmax(1)).double().mean().item(),
            "kl": torch.nn.functional.kl_div(masked, dense, reduction="batchmean", log_target=True).item(),
        }

    def importance(self, examples, gates):
        sums = dict.fromkeys(gates, 0)
        for gate in gates.values():
            gate.requires_grad_()
        for example in examples:
            gradients = torch.autograd.grad(self.summed_loss(example)[0], list(gates.values()))
            for layer, gradient in zip(gates, gradients, strict=True):
                sums[layer] += gradient.abs()
        return {layer: total / len(examples) for layer, total in sums.items()}

    @contextlib.contextmanager
    def head_outputs(self):
        """Yields a list that takes (layer, what enters its output projection) from every pass."""
        outputs = []
        hooks = [
            module.register_forward_pre_hook(lambda _, inputs, layer=layer: outputs.append((layer, inputs[0])))
            for layer, module in self.projections.items()
        ]
        try:
            yield outputs
        finally:
            for hook in hooks:
                hook.remove()

    def gate_gradients(self, target, outputs):
        """By (kind, layer), for each pass, [tokens, heads]: a head's output times the target's gradient there."""
        gradients = torch.autograd.grad(target, [output for _, output in outputs], retain_graph=True)
        products = {layer: [] for layer in self.projections}
        for (layer, output), gradient in zip(outputs, gradients, strict=True):
            products[layer].append((output.detach() * gradient)[0].unflatten(1, (self.head_count(layer[0]), -1)).sum(2))
        return products

    def token_importance(self, examples):
        self.model.requires_grad_()
        tokens = {layer: [] for layer in self.projections}
        for example in examples:
            with self.head_outputs() as outputs:
                loss = self.summed_loss(example)[0]
            for layer, products in self.gate_gradients(loss, outputs).items():
                tokens[layer] += products
        return {layer: torch.cat(values).abs().mean(0) for layer, values in tokens.items()}

    @torch.no_grad()
    def attention(self, inputs):
        """[heads, queries, keys] by (kind, layer)."""
        result = self.model(**inputs, output_attentions=True)
        kinds = {self.input_kind: "attentions"}
        if self.config.is_encoder_decoder:
            kinds = {"enc": "encoder_attentions", "dec": "decoder_attentions", "cross": "cross_attentions"}
        return {(kind, layer): weights[0] for kind, key in kinds.items() for layer, weights in enumerate(result[key])}

    def confidence(self, examples):
        maxima = {layer: [] for layer in self.projections}
        for example in examples:
            inputs, rows, _ = self.inputs(example)
            positions = self.content_positions(example)
            source = target = [position for position in positions if position > 0 or self.input_kind == "enc"]
            if self.config.is_encoder_decoder:
                opening = len(self.tokenizer(text_target="").input_ids) - 1
                target = rows[1 + opening :] if self.translates else [position + 1 for position in source]
            for (kind, layer), weights in self.attention(inputs).items():
                queries, keys = source if kind == "enc" else target, target if kind == "dec" else source
                if queries and keys:
                    maxima[kind, layer].append(weights[:, queries][:, :, keys].amax(2))
        return {layer: torch.cat(values, 1).mean(1) for layer, values in maxima.items()}


def by_head(scores):
    """{(kind, layer): one entry per head} as {"kind.layer.head": entry}."""
    return {
        f"{kind}.{layer}.{head}": value
        for (kind, layer), values in scores.items()
        for head, value in enumerate(values.tolist())
    }
