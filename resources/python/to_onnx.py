"""Converts a compact Headscope classifier to ONNX, and checks the file in ONNX Runtime.

    pip install onnx onnxruntime onnxscript
    python to_onnx.py [--out model.onnx]

The graph is float32. It takes `input_ids`, `attention_mask` and, for BERT, `token_type_ids`, each int64 of shape
[batch, length], and returns `logits`. A model without a `pad_token_id` takes one text at a time, as in Transformers.
"""

import argparse
import importlib.util
import logging
import os
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
from load_pruned import load_pruned

__all__ = ["to_onnx"]

TOLERANCE = 1e-4
_HERE = Path(__file__).absolute().parent
_TRACED_SHAPE = (2, 9)
# The last is longer than the usual windows of local attention.
_CHECKED_SHAPES = ((1, 2), (1, 13), (3, 24), (5, 7), (2, 600))


class _Logits(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor | None = None
    ) -> Any:
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        return self.model(input_ids=input_ids, attention_mask=attention_mask, **types).logits


def to_onnx(
    folder: str | os.PathLike[str] = _HERE, out: str | os.PathLike[str] | None = None, overwrite: bool = False
) -> float:
    """Writes `out`, by default model.onnx in `folder`, and returns the largest difference from PyTorch's logits.

    Nothing is written unless that is within TOLERANCE. Weights of about 2 GB or more go beside it, in `out`.data.
    """
    if missing := [name for name in ("onnx", "onnxruntime", "onnxscript") if not importlib.util.find_spec(name)]:
        raise ImportError(f"to_onnx.py needs more packages. Run: pip install {' '.join(missing)}")
    target = Path(folder, "model.onnx") if out is None else Path(out)
    _require_free(target, overwrite)
    model = load_pruned(folder, dtype=torch.float32, attn_implementation="eager")
    if not type(model).__name__.endswith("ForSequenceClassification"):
        raise ValueError(f"{folder} holds a {type(model).__name__}, and to_onnx.py converts only classifiers.")
    model.config.use_cache = False
    classifier = _Logits(model).eval()
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as staging:
        staged = Path(staging, target.name)
        _export(classifier, staged)
        difference = _largest_difference(classifier, staged)
        if not difference <= TOLERANCE:
            raise ValueError(
                f"ONNX Runtime's logits differ from PyTorch's by {difference:.2g}, more than {TOLERANCE}, "
                f"so {target} was not written."
            )
        # The graph comes last: it is of no use before its weights are there.
        files = sorted(Path(staging).iterdir(), key=lambda file: file == staged)
        for file in files:
            _require_free(target.with_name(file.name), overwrite)
        for file in files:
            file.replace(target.with_name(file.name))
    return difference


def _require_free(path: Path, overwrite: bool) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder {path.parent} does not exist.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file, such as {path / 'model.onnx'}.")
    if os.path.lexists(path) and not overwrite:
        raise FileExistsError(f"{path} exists. Name another file with --out, or replace it with --overwrite.")


def _batch(config: Any, rows: int, length: int) -> dict[str, torch.Tensor]:
    """Random tokens. Each row is shorter than the one before, and padded."""
    # Some families keep two positions for themselves.
    length = min(length, config.max_position_embeddings - 2)
    # Without a padding token, Transformers classifies one text at a time.
    rows = 1 if config.pad_token_id is None else rows
    generator = torch.Generator().manual_seed(length)
    ids = torch.randint(config.vocab_size, (rows, length), generator=generator)
    ends = (length - length * torch.arange(rows) // rows)[:, None]
    positions = torch.arange(length)
    if config.is_encoder_decoder:
        # BART classifies at the end-of-sentence token, and wants as many in every row.
        ids[ids == config.eos_token_id] = (config.eos_token_id + 1) % config.vocab_size
        ids[positions == ends - 1] = config.eos_token_id
    mask = positions < ends
    batch = {"input_ids": ids.masked_fill(~mask, config.pad_token_id or 0), "attention_mask": mask.long()}
    if config.model_type == "bert":
        batch["token_type_ids"] = (mask & (positions >= ends // 2)).long() % config.type_vocab_size
    return batch


def _export(classifier: _Logits, path: Path) -> None:
    batch = _batch(classifier.model.config, *_TRACED_SHAPE)
    axes = {0: "batch", 1: "length"} if len(batch["input_ids"]) > 1 else {1: "length"}
    program = torch.onnx.export(
        classifier,
        kwargs=batch,
        output_names=["logits"],
        dynamic_shapes=dict.fromkeys(batch, axes),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    program.save(path)


@torch.no_grad()
def _largest_difference(classifier: _Logits, path: Path) -> float:
    onnxruntime = importlib.import_module("onnxruntime")
    session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    differences = []
    for shape in _CHECKED_SHAPES:
        batch = _batch(classifier.model.config, *shape)
        (logits,) = session.run(None, {name: tensor.numpy() for name, tensor in batch.items()})
        differences.append((torch.from_numpy(logits) - classifier(**batch)).abs().max())
    return float(torch.stack(differences).max())  # Unlike Python's max(), this keeps a NaN.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=_HERE, help="the export (default: this file's folder)")
    parser.add_argument("--out", type=Path, help="the file to write (default: model.onnx in the export)")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")
    arguments = parser.parse_args()
    out = arguments.out or arguments.folder / "model.onnx"
    # The exporter remarks on inputs that share an axis, and on torchvision's absence.
    warnings.filterwarnings("ignore", "# The axis name")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        difference = to_onnx(arguments.folder, out, arguments.overwrite)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {out}. In ONNX Runtime its logits are within {difference:.2g} of PyTorch's.")


if __name__ == "__main__":
    main()
