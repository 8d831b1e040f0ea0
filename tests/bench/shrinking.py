"""Shrinks real models with several seeds, and measures each in the runtime that it is for. Use an idle machine."""

import argparse
import csv
import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from runtimes import in_llama_cpp, in_onnx_runtime, in_transformers

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
Figures = dict[str, float]


class Run:
    """One seed's commands. Their answers stay in the folder, so that a benchmark that was stopped goes on."""

    def __init__(self, options: argparse.Namespace, seed: int) -> None:
        self.program, self.data, self.seed = options.build / "headscope-cli", options.data, seed
        self.folder = options.folder / f"seed-{seed}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def answer(self, name: str, *words: object) -> Any:
        kept = self.folder / f"{name}.json"
        if not kept.exists():
            start = time.perf_counter()
            printed = subprocess.run(
                [self.program, *map(str, words), "--json"], check=True, stdout=subprocess.PIPE
            ).stdout
            kept.write_text(json.dumps(json.loads(printed) | {"minutes": (time.perf_counter() - start) / 60}))
        return json.loads(kept.read_text())

    def prune(self, name: str, *words: object) -> Any:
        return self.answer(name, "prune", *words, "--seed", self.seed, "--out", self.folder / name)

    def export(self, name: str, model: object, *words: object) -> Path:
        self.answer(name, "export", "--model", model, *words, "--out", self.folder / name)
        return self.folder / name

    def text_file(self, name: str, lines: list[str]) -> Path:
        (self.folder / name).write_text("".join(line + "\n" for line in lines))
        return self.folder / name

    def sst2(self, name: str, *words: object) -> Any:
        sets = "--data", self.data / "sst2/train.first5000.tsv", "--eval-data", self.data / "sst2/dev.tsv"
        return self.prune(name, "--model", DISTILBERT, *sets, *words)

    def mnli_sentences(self) -> list[str]:
        with (self.data / "mnli/train.subset.tsv").open(newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return sorted({row[column] for row in rows for column in ("sentence1", "sentence2")})

    def t5(self, language: str, *words: object, text: Path | None = None) -> Any:
        """It learns from its own translations of one year's news or of `text`, and is measured on the other year's."""
        years = {"German": ("2014.en-de", "2013.en-de", "de"), "French": ("2013.en-de", "2014.en-fr", "fr")}
        known, new, code = years[language]
        news = self.data / "wmt/newstest"
        held_out = "--eval-data", f"{news}{new}.en", "--eval-ref", f"{news}{new}.{code}"
        sets = "--data", text or f"{news}{known}.en", *held_out
        model = "--model", "google-t5/t5-small", "--prefix", f"translate English to {language}: "
        return self.prune(f"t5-{language}{words[0]}", *model, *sets, "--eval-limit", 1000, "--metrics", "bleu", *words)


def summary(answer: Any, metric: str) -> Figures:
    figures = {"change": answer["delta"][metric], "minutes": answer["minutes"]}
    return figures | {"speed-up": answer["speed_up"]} if answer.get("speed_up") else figures


def refitted(run: Run) -> Figures:
    return summary(run.sst2("refitted", "--speedup", 2), "accuracy")


def distilled(run: Run) -> Figures:
    return summary(run.sst2("distilled", "--speedup", 3, "--distil", 15), "accuracy")


def stock(run: Run) -> Figures:
    figures = summary(run.sst2("stock", "--speedup", 2, "--format", "stock"), "accuracy")
    return figures | in_transformers(run.folder / "stock", DISTILBERT, run.data / "sst2/dev.tsv")


def onnx(run: Run) -> Figures:
    distilled(run)
    return onnx_figures(run, "distilled")


def quantised(run: Run) -> Figures:
    refitted(run)
    return onnx_figures(run, "refitted")


def onnx_figures(run: Run, name: str) -> Figures:
    folders = [
        run.export(f"{stem}-onnx{''.join(kind)}", model, "--format", "onnx", *kind)
        for stem, model in ((name, run.folder / name), ("whole", DISTILBERT))
        for kind in ([], ["--int8"])
    ]
    return in_onnx_runtime(*folders, run.data / "sst2/dev.tsv")


def embedder(run: Run) -> Figures:
    """STS-B's own training set is not among the test sets, so it learns from captions and from MNLI's sentences."""
    captions = (run.data / "multi30k/train.en").read_text().splitlines()[:3000]
    news = (run.data / "wmt/newstest2014.en-de.en").read_text().splitlines()
    sets = (
        "--data",
        run.text_file("sentences.txt", run.mnli_sentences() + captions + news),
        "--eval-data",
        run.data / "benchmarks/stsb/dev.open.tsv",
    )
    answer = run.prune(
        "embedder", "--model", "sentence-transformers/all-MiniLM-L6-v2", *sets, "--speedup", 2, "--distil", 3
    )
    return summary(answer, "spearman")


def t5_speed(run: Run) -> Figures:
    """One year's news is too little for so many steps."""
    files = [run.data / f"wmt/newstest2014.{pair}.en" for pair in ("en-de", "en-fr")]
    news = sorted({line for file in files for line in file.read_text().splitlines()})
    text = run.text_file("english.txt", news + run.mnli_sentences())
    return summary(run.t5("German", "--speedup", 1.5, "--distil", 35, text=text), "bleu")


def gates(run: Run) -> Figures:
    captions = run.data / "multi30k"
    sets = (
        "--data",
        captions / "train.en",
        "--ref",
        captions / "train.de",
        "--eval-data",
        captions / "val.en",
        "--eval-ref",
        captions / "val.de",
    )
    model = "--model", "google-t5/t5-small", "--prefix", "translate English to German: "
    options = "--keep", 10, "--from-refit", "--distil", "--steps", 500, "--batch-tokens", 1024, "--seed", run.seed
    answer = run.answer("gates", "gates", *model, *sets, *options, "--out", run.folder / "gates", "--resume")
    return {"change": answer["levels"][-1]["against_control"]["delta"]["bleu"], "minutes": answer["minutes"]}


def gguf(run: Run) -> Figures:
    """Against whole layers alone, which are refitted too."""
    lines = (run.data / "wikitext2/wiki.test.raw").read_text().splitlines()
    sets = "--data", run.text_file("known.txt", lines[400:]), "--eval-data", run.text_file("new.txt", lines[:100])
    questions = run.data / "benchmarks/arc/arc-easy-validation.jsonl"
    whole = run.export("whole-gguf", SMOLLM, "--format", "gguf")
    figures = {}
    for name, parts in (("all", "heads,units,layers"), ("layers", "layers")):
        options = "--speedup", 1.25, "--parts", parts, "--shapes", "gguf", "--format", "compact", "--keep-type"
        answer = run.prune(name, "--model", SMOLLM, *sets, *options)
        arc = run.answer(f"{name}-arc", "eval", "--model", run.folder / name, "--data", questions)
        file = run.export(f"{name}-gguf", run.folder / name, "--format", "gguf")
        figures[f"{name}: perplexity"] = answer["export"]["metrics"]["perplexity"]
        figures[f"{name}: ARC-Easy"] = arc["metrics"]["accuracy"]
        figures[f"{name}: speed-up in llama.cpp"] = in_llama_cpp(file / "model.gguf", whole / "model.gguf")
    return figures


ROWS: dict[str, Callable[[Run], Figures]] = {
    "refitted": refitted,
    "quantised": quantised,
    "distilled": distilled,
    "stock": stock,
    "onnx": onnx,
    "embedder": embedder,
    "t5-heads-german": lambda run: summary(run.t5("German", "--remove", "50%", "--distil-steps", 300), "bleu"),
    "t5-heads-french": lambda run: summary(run.t5("French", "--remove", "50%", "--distil-steps", 300), "bleu"),
    "t5-speed": t5_speed,
    "gates": gates,
    "gguf": gguf,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the models and the answers")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("HEADSCOPE_TEST_DATA"),
        required="HEADSCOPE_TEST_DATA" not in os.environ,
    )
    options = parser.parse_args()
    print("| Row | Figure | Median | By seed |\n|---|---|--:|---|")
    for row in options.rows:
        runs = [ROWS[row](Run(options, seed)) for seed in options.seeds]
        for name in runs[0]:
            values = [figures[name] for figures in runs]
            print(
                f"| {row} | {name} | {median(values):.4g} | {', '.join(f'{value:.4g}' for value in values)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
