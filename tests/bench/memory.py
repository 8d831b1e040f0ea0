"""Measures headscope-cli's peak memory on loading, and how its time and memory grow with the data."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLI = os.environ.get("HEADSCOPE_CLI", ROOT / "build/headscope-cli")
FIXTURES = ROOT / "tests/fixtures"
MODELS = [
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "google-t5/t5-small",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/roberta-base",
    "facebook/bart-large-mnli",
]
# Tiny models, so that reading, tokenising, bookkeeping and resampling are what is measured.
WORKLOADS = {
    "distilbert": ["--off", "enc.1.0"],
    "gpt2": ["--off", "dec.1.0"],
    "t5": ["--off", "enc.1.0", "--max-new-tokens", "16"],
}
LONG_WORK = [(8192, "eval"), (8192, "eval", "--off=dec.15.0"), (3568, "heads", "--score=importance")]


def measure(*arguments):
    """The command's answer, its seconds and its peak resident megabytes."""
    start = time.perf_counter()
    command = [CLI, *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return json.loads(output), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def loading(models):
    def peak(model):
        return measure("attention", "--model", model, "--text", "Hello.", "--max-new-tokens", 1)[2]

    runtime = peak(FIXTURES / "t5")
    print(f"Runtime, with a tiny model: {runtime:.0f} MB")
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            weights = measure("export", "--model", model, "--off", "", "--out", scratch)[0]["parameters"] * 4 / 1e6
        used = peak(model)
        print(f"{model}: weights {weights:.0f} MB, peak {used:.0f} MB, ratio {(used - runtime) / weights:.2f}")


def growth(sizes):
    for family, options in WORKLOADS.items():
        header, *rows = (FIXTURES / f"{family}.tsv").read_text().splitlines()
        for size in sizes:
            with tempfile.NamedTemporaryFile("w", suffix=".tsv") as data:
                data.write("\n".join([header, *(rows[index % len(rows)] for index in range(size))]))
                data.flush()
                _, seconds, peak = measure("eval", "--model", FIXTURES / family, "--data", data.name, *options)
            print(f"{family}, {size} examples: {seconds:.1f} s, {peak:.0f} MB")


def budgets(folder, megabytes):
    """A head of the last layer off, on SST-2's dev set and on ten times as many rows."""
    header, *rows = (folder / "sst2/dev.tsv").read_text().splitlines()
    for copies in (1, 10):
        with tempfile.NamedTemporaryFile("w", suffix=".tsv") as data:
            data.write("\n".join([header, *rows * copies]))
            data.flush()
            for cache in megabytes:
                peak = measure("eval", "--model", MODELS[0], "--data", data.name, "--off=enc.5.0", "--cache", cache)[2]
                print(f"DistilBERT, {len(rows) * copies} examples, --cache {cache}: {peak:.0f} MB")


def long_texts(folder):
    """One text, of WikiText-2's first paragraphs run together."""
    text = " ".join((folder / "wikitext2/wiki.test.raw").read_text().split()[:7000])
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as data:
        data.write(text)
        data.flush()
        for tokens, *command in LONG_WORK:
            model = ["--model", MODELS[3], "--data", data.name, "--max-length", tokens]
            _, seconds, peak = measure(*command, *model)
            print(f"SmolLM2-135M, {' '.join(command)}, {tokens} tokens: {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", default=MODELS)
    parser.add_argument("--sizes", nargs="*", type=int, default=[10_000, 50_000, 100_000])
    parser.add_argument("--caches", nargs="*", type=int, default=[0, 500, 1000])
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("HEADSCOPE_TEST_DATA", "."), help="holds sst2/ and wikitext2/"
    )
    chosen = parser.parse_args()
    loading(chosen.models)
    growth(chosen.sizes)
    budgets(chosen.data, chosen.caches)
    long_texts(chosen.data)
