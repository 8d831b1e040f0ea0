"""The two pieces of work that are timed. workloads.h has the same."""

from dataclasses import dataclass
from pathlib import Path

MAX_NEW_TOKENS = 200
PREFIX = "translate English to German: "
SENTENCES = 300


@dataclass
class Workload:
    name: str
    model: str
    texts: list[str]
    answers: list[str]
    arguments: list[str]
    """For headscope-cli."""
    metric: str
    projections: dict[str, str]
    """By kind of attention, the name of a layer's output projection in Transformers."""
    layers: int
    heads: int

    @property
    def translates(self) -> bool:
        return self.metric == "bleu"

    def layer_names(self) -> list[str]:
        return [f"{kind}.{layer}" for kind in self.projections for layer in range(self.layers)]


def lines_of(path: Path) -> list[str]:
    """Unlike splitlines, this keeps Unicode's line separators inside a line."""
    return path.read_text().removesuffix("\n").split("\n")


def workloads(data: Path) -> list[Workload]:
    reviews = data / "sst2/dev.tsv"
    texts, labels = zip(*(line.split("\t") for line in lines_of(reviews)[1:]), strict=True)
    news, references = data / "wmt/newstest2013.en-de.en", data / "wmt/newstest2013.en-de.de"
    return [
        Workload(
            "DistilBERT",
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
            list(texts),
            list(labels),
            [f"--data={reviews}"],
            "accuracy",
            {"enc": "distilbert.transformer.layer.{}.attention.out_lin"},
            layers=6,
            heads=12,
        ),
        Workload(
            "t5-small",
            "google-t5/t5-small",
            [PREFIX + line for line in lines_of(news)[:SENTENCES]],
            lines_of(references)[:SENTENCES],
            [f"--data={news}", f"--ref={references}", f"--prefix={PREFIX}", f"--limit={SENTENCES}"],
            "bleu",
            {
                "enc": "encoder.block.{}.layer.0.SelfAttention.o",
                "dec": "decoder.block.{}.layer.0.SelfAttention.o",
                "cross": "decoder.block.{}.layer.1.EncDecAttention.o",
            },
            layers=6,
            heads=8,
        ),
    ]
