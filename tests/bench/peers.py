"""Transformers and CTranslate2 on batches sorted by length. Loading and tokenising are not timed, as in Headscope."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import ctranslate2
import numpy as np
import torch
import transformers
from workloads import MAX_NEW_TOKENS, Workload


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def in_file_order(groups: list[list[int]], outputs: list[list[str]]) -> list[str]:
    places = [index for group in groups for index in group]
    return [output for _, output in sorted(zip(places, (one for batch in outputs for one in batch), strict=True))]


class Transformers:
    def __init__(self, workload: Workload, device: str) -> None:
        kind = "Seq2SeqLM" if workload.translates else "SequenceClassification"
        self.workload, self.device = workload, device
        self.model = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(workload.model)
        self.model.to(device).requires_grad_(False)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(workload.model)
        self.ids = self.tokenizer(workload.texts).input_ids

    def groups(self, size: int) -> list[list[int]]:
        order = sorted(range(len(self.ids)), key=lambda index: len(self.ids[index]))
        return [order[first : first + size] for first in range(0, len(order), size)]

    def padded(self, texts: list[str], group: list[int]) -> Any:
        return self.tokenizer([texts[index] for index in group], padding=True, return_tensors="pt").to(self.device)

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
        yield
        for hook in hooks:
            hook.remove()

    def labels(self, logits: torch.Tensor) -> list[str]:
        return [self.model.config.id2label[index] for index in logits.argmax(1).tolist()]

    def predict(self, batch: Any) -> list[str]:
        if not self.workload.translates:
            return self.labels(self.model(**batch).logits)
        tokens = self.model.generate(**batch, num_beams=1, max_new_tokens=MAX_NEW_TOKENS)
        return self.tokenizer.batch_decode(tokens, skip_special_tokens=True)

    def evaluate(self, size: int, off: str = "") -> tuple[float, list[str]]:
        groups = self.groups(size)
        batches = [self.padded(self.workload.texts, group) for group in groups]
        gates = {}
        if off:
            layer, _, head = off.rpartition(".")
            gates[layer] = (torch.arange(self.workload.heads, device=self.device) != int(head)).float()[None]
        with torch.inference_mode(), self.gated(gates):
            seconds, outputs = timed(lambda: [self.predict(batch) for batch in batches])
        return seconds, in_file_order(groups, outputs)

    def targets(self, group: list[int]) -> torch.Tensor:
        if not self.workload.translates:
            return torch.tensor([int(self.workload.answers[index]) for index in group], device=self.device)
        references = self.padded(self.workload.answers, group)
        return references.input_ids.masked_fill(references.attention_mask == 0, -100)

    def gate_gradients(self, batch: Any, targets: torch.Tensor) -> torch.Tensor:
        layers = self.workload.layer_names()
        gates = torch.ones(len(layers), len(targets), self.workload.heads, device=self.device, requires_grad=True)
        if self.workload.translates:
            batch = {**batch, "decoder_input_ids": self.model._shift_right(targets), "use_cache": False}
        with self.gated(dict(zip(layers, gates, strict=True))):
            logits = self.model(**batch).logits
        torch.nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum").backward()
        return gates.grad.abs().sum(1).cpu()

    def importance(self, size: int) -> tuple[float, torch.Tensor]:
        """[layers, heads], from one backward pass a batch with a gate for each example."""
        batches = [(self.padded(self.workload.texts, group), self.targets(group)) for group in self.groups(size)]
        return timed(lambda: sum(self.gate_gradients(*batch) for batch in batches) / len(self.ids))


class CTranslate2:
    def __init__(self, source: Transformers, folder: str, threads: int) -> None:
        self.source, self.folder, self.threads = source, folder, threads
        ctranslate2.converters.TransformersConverter(source.workload.model).convert(
            folder, quantization="float32", force=True
        )

    def classify(self, encoder: Any, group: list[int]) -> list[str]:
        """CTranslate2 has DistilBERT's encoder alone, so PyTorch runs the small head."""
        states = encoder.forward_batch([self.source.ids[index] for index in group]).last_hidden_state
        first = torch.as_tensor(np.array(states) if states.device == "cpu" else states, device=self.source.device)[:, 0]
        return self.source.labels(self.source.model.classifier(self.source.model.pre_classifier(first).relu()))

    def evaluate(self, size: int, workers: int) -> tuple[float, list[str]]:
        """`workers` batches run at once, each on its share of the threads."""
        source, tokenizer = self.source, self.source.tokenizer
        engine = (ctranslate2.Translator if source.workload.translates else ctranslate2.Encoder)(
            self.folder,
            source.device,
            compute_type="float32",
            inter_threads=workers,
            intra_threads=self.threads // workers,
        )
        if source.workload.translates:
            tokens = [tokenizer.convert_ids_to_tokens(ids) for ids in source.ids]
            options = {"max_batch_size": size, "beam_size": 1, "max_decoding_length": MAX_NEW_TOKENS}
            seconds, results = timed(lambda: engine.translate_batch(tokens, **options))
            ids = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
            return seconds, tokenizer.batch_decode(ids, skip_special_tokens=True)
        groups = source.groups(size)
        # PyTorch's idle threads would spin on CTranslate2's cores.
        torch.set_num_threads(1)
        with ThreadPoolExecutor(workers) as pool:
            seconds, outputs = timed(lambda: list(pool.map(lambda group: self.classify(engine, group), groups)))
        torch.set_num_threads(self.threads)
        return seconds, in_file_order(groups, outputs)
