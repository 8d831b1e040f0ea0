"""The pieces of work that are timed. workloads.h has the same two real ones."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

PREFIX = "translate English to German: "
SENTENCES = 300
T5_PROJECTIONS = {
    "enc": "encoder.block.{}.layer.0.SelfAttention.o",
    "dec": "decoder.block.{}.layer.0.SelfAttention.o",
    "cross": "decoder.block.{}.layer.1.EncDecAttention.o",
}


def lines_of(path: Path) -> list[str]:
    """Unlike splitlines, this keeps Unicode's line separators inside a line."""
    return path.read_text().removesuffix("\n").split("\n")


@dataclass
class Workload:
    name: str
    model: str
    metric: Literal["accuracy", "bleu", "perplexity"]
    data: Path
    """A classifier's has a header, and its labels last."""
    projections: dict[str, str]
    """By kind of attention, the name of a layer's output projection in Transformers."""
    layers: int
    heads: int
    references: list[Path] = field(default_factory=list)
    prefix: str = ""
    limit: int = 0
    max_new_tokens: int = 200

    @property
    def translates(self) -> bool:
        return self.metric == "bleu"

    @property
    def arguments(self) -> list[str]:
        """For headscope-cli."""
        options = [("data", self.data), ("prefix", self.prefix), ("limit", self.limit)]
        return [
            f"--{name}={value}" for name, value in [*options, *(("ref", path) for path in self.references)] if value
        ]

    def layer_names(self) -> list[str]:
        return [f"{kind}.{layer}" for kind in self.projections for layer in range(self.layers)]

    def examples(self) -> tuple[list[list[str]], list[str]]:
        """The columns of text, and the answers."""
        lines = lines_of(self.data)
        if self.metric == "accuracy":
            *texts, labels = map(list, zip(*(line.split("\t") for line in lines[1:]), strict=True))
            return texts, labels
        answers = lines_of(self.references[0]) if self.references else []
        return [[self.prefix + line for line in lines[: self.limit or None]]], answers[: self.limit or None]


def workloads(data: Path) -> list[Workload]:
    return [
        Workload(
            "DistilBERT",
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
            "accuracy",
            data / "sst2/dev.tsv",
            {"enc": "distilbert.transformer.layer.{}.attention.out_lin"},
            layers=6,
            heads=12,
        ),
        Workload(
            "t5-small",
            "google-t5/t5-small",
            "bleu",
            data / "wmt/newstest2013.en-de.en",
            T5_PROJECTIONS,
            layers=6,
            heads=8,
            references=[data / "wmt/newstest2013.en-de.de"],
            prefix=PREFIX,
            limit=SENTENCES,
        ),
    ]
