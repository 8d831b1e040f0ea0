"""Times `headscope-cli eval` against Transformers on length-sorted batches of 32, in turns, on the same threads.

Loading is left out on both sides. The outputs must agree, or the ratio would mean nothing.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

ROOT = Path(__file__).resolve().parents[2]
BATCH = 32
PREFIX = "translate English to German: "


@dataclass
class Workload:
    name: str
    model: str
    texts: list[str]
    arguments: list[str]
    translates: bool


def workloads(data: Path) -> list[Workload]:
    reviews = data / "sst2/dev.tsv"
    news = data / "wmt/newstest2013.en-de.en"
    return [
        Workload(
            "DistilBERT, SST-2 dev",
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
            [line.split("\t")[0] for line in reviews.read_text().splitlines()[1:]],
            ["--data", str(reviews)],
            translates=False,
        ),
        Workload(
            "t5-small, 300 of newstest2013",
            "google-t5/t5-small",
            [PREFIX + line for line in news.read_text().split("\n")[:300]],
            [
                f"--data={news}",
                f"--ref={news.with_suffix('.de')}",
                f"--prefix={PREFIX}",
                "--limit=300",
                "--metrics=bleu,chrf",
            ],
            translates=True,
        ),
    ]


def transformers_pass(workload: Workload) -> Callable[[], tuple[float, list[str]]]:
    auto = (
        transformers.AutoModelForSeq2SeqLM if workload.translates else transformers.AutoModelForSequenceClassification
    )
    model: Any = auto.from_pretrained(workload.model)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(workload.model)
    lengths = [len(ids) for ids in tokenizer(workload.texts).input_ids]
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    groups = [order[first : first + BATCH] for first in range(0, len(order), BATCH)]
    # Tokenised beforehand, as Headscope does while loading.
    batches = [tokenizer([workload.texts[i] for i in group], padding=True, return_tensors="pt") for group in groups]

    def predict(batch: Any) -> list[str]:
        if workload.translates:
            tokens = model.generate(**batch, num_beams=1, max_new_tokens=200)
            return list(tokenizer.batch_decode(tokens, skip_special_tokens=True))
        return [model.config.id2label[index] for index in model(**batch).logits.argmax(1).tolist()]

    def run() -> tuple[float, list[str]]:
        start = time.perf_counter()
        with torch.inference_mode():
            outputs = [output for batch in batches for output in predict(batch)]
        return time.perf_counter() - start, [output for _, output in sorted(zip(order, outputs, strict=True))]

    return run


def headscope_pass(workload: Workload, cli: Path, threads: int) -> tuple[float, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder) / "outputs.txt"
        command = [str(cli), "eval", "--model", workload.model, *workload.arguments, "--outputs", str(outputs)]
        result = subprocess.run(
            [*command, "--device=cpu", f"--threads={threads}", "--json"], check=True, stdout=subprocess.PIPE
        )
        return json.loads(result.stdout)["seconds"], outputs.read_text().split("\n")[:-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="holds sst2/ and wmt/")
    parser.add_argument("--cli", type=Path, default=ROOT / "build/headscope-cli")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="run the workloads whose name contains this")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    transformers.logging.disable_progress_bar()

    for workload in (workload for workload in workloads(options.data) if options.only in workload.name):
        peer = transformers_pass(workload)
        theirs, ours = [], []
        for _ in range(options.rounds):
            their_seconds, their_outputs = peer()
            our_seconds, our_outputs = headscope_pass(workload, options.cli, options.threads)
            if differing := sum(a != b for a, b in zip(their_outputs, our_outputs, strict=True)):
                raise SystemExit(f"{workload.name}: {differing} outputs differ from Transformers'")
            theirs.append(their_seconds)
            ours.append(our_seconds)
        ratios = [a / b for a, b in zip(theirs, ours, strict=True)]
        print(
            f"{workload.name}: Transformers {statistics.median(theirs):.1f} s, "
            f"Headscope {statistics.median(ours):.1f} s, "
            f"ratio {statistics.median(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f}); same outputs",
            flush=True,
        )


if __name__ == "__main__":
    main()
