"""Times a shrunken model in turns with its original, in the runtime that it was exported for."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import onnxruntime
import torch
import transformers
from generation import finished, llama_cpp_program
from onnxruntime.quantization import quantize_dynamic
from peers import timed

BATCH = 16
PAIRS = 5
Classify = Callable[[Any], Any]


class Sentences:
    """A table of sentences and labels, in batches of like length."""

    def __init__(self, path: Path, model: Path) -> None:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
        rows.sort(key=lambda row: len(tokenizer(row[0]).input_ids))
        texts, self.labels = [text for text, _ in rows], [int(label) for _, label in rows]
        encode = partial(tokenizer, padding=True, return_tensors="pt", return_token_type_ids=False)
        self.batches = [encode(texts[first : first + BATCH]) for first in range(0, len(texts), BATCH)]

    def accuracy(self, classify: Classify) -> float:
        found = [label for batch in self.batches for label in classify(batch).argmax(1).tolist()]
        return 100 * mean(own == label for own, label in zip(found, self.labels, strict=True))

    def speed_up(self, pruned: Classify, original: Classify) -> float:
        """The two take turns at every batch."""
        ratios = []
        for _ in range(PAIRS):
            seconds = [
                [timed(partial(classify, batch))[0] for classify in (original, pruned)] for batch in self.batches[::3]
            ]
            ratios.append(sum(pair[0] for pair in seconds) / sum(pair[1] for pair in seconds))
        return median(ratios)


@torch.inference_mode()
def in_transformers(folder: Path, original: str, data: Path) -> dict[str, float]:
    def classifier(model: Path | str) -> Classify:
        loaded = transformers.AutoModelForSequenceClassification.from_pretrained(model)
        return lambda batch: loaded(**batch).logits

    return {"speed-up in Transformers": Sentences(data, folder).speed_up(classifier(folder), classifier(original))}


def session_of(path: Path) -> Classify:
    options = onnxruntime.SessionOptions()
    # A session's threads would otherwise spin while the other has its turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda batch: session.run(["logits"], {name: tensor.numpy() for name, tensor in batch.items()})[0]


def in_onnx_runtime(pruned: Path, pruned_int8: Path, whole: Path, whole_int8: Path, data: Path) -> dict[str, float]:
    """Headscope's int8, and ONNX Runtime's own with its one scale for each tensor."""
    for folder in (pruned, whole):
        quantize_dynamic(folder / "model.onnx", folder / "dynamic.onnx")
    sessions = {
        "pruned": session_of(pruned / "model.onnx"),
        "pruned, --int8": session_of(pruned_int8 / "model.onnx"),
        "pruned, quantize_dynamic": session_of(pruned / "dynamic.onnx"),
        "whole, --int8": session_of(whole_int8 / "model.onnx"),
        "whole, quantize_dynamic": session_of(whole / "dynamic.onnx"),
    }
    sentences = Sentences(data, whole)
    baseline = sentences.accuracy(session_of(whole / "model.onnx"))
    figures = {f"change, {name}": sentences.accuracy(classify) - baseline for name, classify in sessions.items()}
    for name in ("whole, --int8", "whole, quantize_dynamic"):
        figures[f"speed-up of --int8 over {name}"] = sentences.speed_up(sessions["pruned, --int8"], sessions[name])
    return figures


def in_llama_cpp(pruned: Path, original: Path) -> float:
    """Writing token by token, in Q8_0."""

    def rate(model: Path) -> float:
        quantised = model.with_name("q8.gguf")
        if not quantised.exists():
            finished(llama_cpp_program("llama-quantize"), model, quantised, "Q8_0")
        work = (
            "--n-prompt",
            0,
            "--n-gen",
            64,
            "--repetitions",
            1,
            "--n-gpu-layers",
            0,
            "--threads",
            torch.get_num_threads(),
        )
        report = finished(llama_cpp_program("llama-bench"), "--model", quantised, *work, "--output", "json")
        return float(json.loads(report.stdout)[0]["avg_ts"])

    return median(rate(pruned) / rate(original) for _ in range(PAIRS))
