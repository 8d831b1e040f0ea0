"""Transformers with hooks, on batches sorted by length. Loading and tokenising are not timed, as in Headscope."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from workloads import Workload

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
CLASSES = {
    "accuracy": transformers.AutoModelForSequenceClassification,
    "bleu": transformers.AutoModelForSeq2SeqLM,
    "perplexity": transformers.AutoModelForCausalLM,
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def in_file_order(groups: list[list[int]], outputs: list[list[Any]]) -> list[Any]:
    places = [index for group in groups for index in group]
    return [output for _, output in sorted(zip(places, (one for batch in outputs for one in batch), strict=True))]


class Transformers:
    def __init__(self, workload: Workload, device: str, precision: str = "fp32") -> None:
        self.workload, self.device = workload, device
        self.model = CLASSES[workload.metric].from_pretrained(workload.model, dtype=TYPES[precision])
        self.model.to(device).requires_grad_(False)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(workload.model)
        self.texts, self.answers = workload.examples()
        self.ids = self.tokenizer(*self.texts).input_ids

    def groups(self, size: int) -> list[list[int]]:
        order = sorted(range(len(self.ids)), key=lambda index: len(self.ids[index]))
        return [order[first : first + size] for first in range(0, len(order), size)]

    def padded(self, columns: list[list[str]], group: list[int]) -> Any:
        chosen = [[texts[index] for index in group] for texts in columns]
        return self.tokenizer(*chosen, padding=True, return_tensors="pt").to(self.device)

    @contextmanager
    def gated(self, gates: dict[str, torch.Tensor]) -> Iterator[None]:
        """`gates` has [examples or 1, heads] for each layer named."""
        hooks = []
        for name, gate in gates.items():
            kind, layer = name.split(".")

            def scale(_: Any, inputs: Any, gate: torch.Tensor = gate) -> torch.Tensor:
                return (inputs[0].unflatten(2, (gate.size(1), -1)) * gate[:, None, :, None]).flatten(2)

            projection = self.model.get_submodule(self.workload.projections[kind].format(layer))
            hooks.append(projection.register_forward_pre_hook(scale))
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()

    def labels(self, logits: torch.Tensor) -> list[str]:
        return [self.model.config.id2label[index] for index in logits.argmax(1).tolist()]

    def predict(self, batch: Any) -> list[Any]:
        """Labels, translations, or for each text the mean loss of the batch."""
        if self.workload.metric == "perplexity":
            return [self.model(**batch, labels=batch.input_ids, use_cache=False).loss.item()] * len(batch.input_ids)
        if not self.workload.translates:
            return self.labels(self.model(**batch).logits)
        tokens = self.model.generate(**batch, num_beams=1, max_new_tokens=self.workload.max_new_tokens)
        return self.tokenizer.batch_decode(tokens, skip_special_tokens=True)

    def evaluate(self, size: int, off: str = "") -> tuple[float, list[Any]]:
        groups = self.groups(size)
        batches = [self.padded(self.texts, group) for group in groups]
        gates = {}
        if off:
            layer, _, head = off.rpartition(".")
            gates[layer] = (torch.arange(self.workload.heads, device=self.device) != int(head)).to(self.model.dtype)[
                None
            ]
        with torch.inference_mode(), self.gated(gates):
            seconds, outputs = timed(lambda: [self.predict(batch) for batch in batches])
        return seconds, in_file_order(groups, outputs)

    def targets(self, group: list[int]) -> torch.Tensor:
        if self.workload.metric == "perplexity":
            ids = self.padded(self.texts, group).input_ids
            return torch.nn.functional.pad(ids[:, 1:], (0, 1), value=-100)
        if not self.workload.translates:
            return torch.tensor([int(self.answers[index]) for index in group], device=self.device)
        references = self.padded([self.answers], group)
        return references.input_ids.masked_fill(references.attention_mask == 0, -100)

    def gate_gradients(self, batch: Any, targets: torch.Tensor) -> torch.Tensor:
        layers = self.workload.layer_names()
        shape = (len(layers), len(targets), self.workload.heads)
        gates = torch.ones(shape, dtype=self.model.dtype, device=self.device, requires_grad=True)
        if self.workload.metric != "accuracy":
            batch = {**batch, "use_cache": False}
        if self.workload.translates:
            batch["decoder_input_ids"] = self.model._shift_right(targets)
        with self.gated(dict(zip(layers, gates, strict=True))):
            logits = self.model(**batch).logits.float()
        torch.nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum").backward()
        return gates.grad.float().abs().sum(1).cpu()

    def importance(self, size: int) -> tuple[float, torch.Tensor]:
        """[layers, heads], from one backward pass a batch with a gate for each example."""
        batches = [(self.padded(self.texts, group), self.targets(group)) for group in self.groups(size)]
        return timed(lambda: sum(self.gate_gradients(*batch) for batch in batches) / len(self.ids))
