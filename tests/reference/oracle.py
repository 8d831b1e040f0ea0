"""What Transformers computes with heads switched off: the answers that Headscope is held to."""

import contextlib
import re

import torch
import transformers

# The output projection of each attention module, by kind, in any supported family.
PROJECTIONS = {
    "enc": r"(?:encoder|transformer)\.(?:layers?|block)\.(\d+)\."
    r"(?:attention\.output\.dense|attention\.out_lin|layer\.0\.SelfAttention\.o|self_attn\.out_proj)$",
    "dec": r"decoder\.(?:layers|block)\.(\d+)\.(?:layer\.0\.SelfAttention\.o|self_attn\.out_proj)$",
    "cross": r"decoder\.(?:layers|block)\.(\d+)\.(?:layer\.1\.EncDecAttention\.o|encoder_attn\.out_proj)$",
}


class Oracle:
    def __init__(self, checkpoint, prefix="", attention="eager"):
        self.config = transformers.AutoConfig.from_pretrained(checkpoint)
        self.translates = self.config.is_encoder_decoder
        auto = (
            transformers.AutoModelForSeq2SeqLM if self.translates else transformers.AutoModelForSequenceClassification
        )
        self.model, self.loading = auto.from_pretrained(
            checkpoint, dtype=torch.float32, attn_implementation=attention, output_loading_info=True
        )
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
        self.prefix = prefix
        self.projections = {
            (kind, int(match[1])): module
            for kind, pattern in PROJECTIONS.items()
            for name, module in self.model.named_modules()
            if (match := re.search(pattern, name))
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

    def inputs(self, example):
        """The model's arguments, labels included, for a dict with `text`, maybe `pair`, and `target` or `label`."""
        texts = [self.prefix + example["text"]], [example["pair"]] if "pair" in example else None
        inputs = dict(self.tokenizer(*texts, return_tensors="pt"))
        if self.config.model_type != "bert":
            inputs.pop("token_type_ids", None)
        if self.translates:
            inputs["labels"] = self.tokenizer(text_target=example["target"], return_tensors="pt").input_ids
        else:
            inputs["labels"] = torch.tensor([example["label"]])
        return inputs

    def summed_loss(self, example):
        inputs = self.inputs(example)
        return self.model(**inputs).loss * inputs["labels"].numel(), inputs["labels"].numel()

    @torch.no_grad()
    def logits(self, example):
        return self.model(**self.inputs(example)).logits

    @torch.no_grad()
    def loss(self, examples):
        losses, counts = zip(*map(self.summed_loss, examples), strict=True)
        return sum(loss.item() for loss in losses) / sum(counts)

    @torch.no_grad()
    def output(self, example, beam=1, max_new_tokens=200, **settings):
        if not self.translates:
            return self.config.id2label[self.logits(example).argmax().item()]
        source = self.inputs(example)["input_ids"]
        tokens = self.model.generate(
            source, attention_mask=torch.ones_like(source), num_beams=beam, max_new_tokens=max_new_tokens, **settings
        )
        return self.tokenizer.decode(tokens[0], skip_special_tokens=True)

    def importance(self, examples, gates):
        sums = dict.fromkeys(gates, 0)
        for gate in gates.values():
            gate.requires_grad_()
        for example in examples:
            gradients = torch.autograd.grad(self.summed_loss(example)[0], list(gates.values()))
            for layer, gradient in zip(gates, gradients, strict=True):
                sums[layer] += gradient.abs()
        return {layer: total / len(examples) for layer, total in sums.items()}

    @torch.no_grad()
    def attention(self, inputs):
        """[heads, queries, keys] by (kind, layer)."""
        result = self.model(**inputs, output_attentions=True)
        kinds = {"enc": "attentions"}
        if self.translates:
            kinds = {"enc": "encoder_attentions", "dec": "decoder_attentions", "cross": "cross_attentions"}
        return {(kind, layer): weights[0] for kind, key in kinds.items() for layer, weights in enumerate(result[key])}

    def confidence(self, examples):
        maxima = {layer: [] for layer in self.projections}
        skipped = len(self.tokenizer(self.prefix, add_special_tokens=False).input_ids)
        for example in examples:
            inputs = self.inputs(example)
            frame = {self.tokenizer.cls_token_id, self.tokenizer.sep_token_id, self.tokenizer.eos_token_id}
            source = [i for i, token in enumerate(inputs["input_ids"][0].tolist()) if token not in frame][skipped:]
            target = list(range(1, inputs["labels"].numel()))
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
