"""Times two patching sweeps of GPT-2 in Headscope and in TransformerLens, in turns, and checks that they agree.

The prompts have one length, so that TransformerLens takes them in one batch. Each of its patches is a whole pass of
equal cost, so it runs one head of every layer, and its time is scaled up.
"""

import argparse
import csv
import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import pandas
import torch
from transformer_lens import TransformerBridge, patching

ROOT = Path(__file__).resolve().parents[2]
MODEL = "openai-community/gpt2"
LAYERS = HEADS = 12
TIMED_HEAD = 6

Rows = list[dict[str, str]]
# By layer, and by position where there is one.
Effects = dict[tuple[int, ...], float]


def headscope(rows: Rows, by_position: bool, options: argparse.Namespace) -> tuple[float, Effects]:
    sweep = ["heads", "--score", "ablation", "--ablation", "patch", "--metric", "logit_difference"]
    with tempfile.TemporaryDirectory() as folder:
        data, table = Path(folder) / "prompts.json", Path(folder) / "effects.csv"
        data.write_text(json.dumps(rows))
        command = [options.cli, *(["patch-map", "--sample", len(rows)] if by_position else sweep), "--model", MODEL]
        command += ["--data", data, "--threads", options.threads, "--device", "cpu", "--json", "--csv", table]
        answer = subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout
        timed = pandas.read_csv(table).query(f"head == {TIMED_HEAD}").itertuples()
    if by_position:
        return json.loads(answer)["seconds"], {(row.layer, row.position): row.effect for row in timed}
    return json.loads(answer)["seconds"], {(row.layer,): row.delta_logit_difference for row in timed}


def transformer_lens(model: Any, rows: Rows, by_position: bool) -> tuple[float, Effects]:
    clean, corrupted, right, wrong = (
        model.to_tokens([row[column] for row in rows], prepend_bos=False)
        for column in ("prompt", "corrupted", "right", "wrong")
    )

    def difference(logits: torch.Tensor) -> torch.Tensor:
        return (logits[:, -1].gather(1, right) - logits[:, -1].gather(1, wrong)).mean()

    length = clean.size(1)
    places = [
        (layer, *at) for layer in range(LAYERS) for at in ([(at,) for at in range(length)] if by_position else [()])
    ]
    setter = patching.layer_pos_head_vector_patch_setter if by_position else patching.layer_head_vector_patch_setter
    before = difference(model(clean))
    _, cache = model.run_with_cache(corrupted)
    start = time.perf_counter()
    indices = pandas.DataFrame([(*place, TIMED_HEAD) for place in places])
    found = patching.generic_activation_patch(model, clean, cache, difference, setter, "z", index_df=indices) - before
    seconds = HEADS * (time.perf_counter() - start)
    keys = [(layer, *(position - length for position in at)) for layer, *at in places]
    return seconds, dict(zip(keys, found.tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=ROOT / "build/headscope-cli")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.set_grad_enabled(False)
    model = TransformerBridge.boot_transformers(MODEL, device="cpu")
    with (ROOT / "resources/samples/indirect-objects.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    lengths = [model.to_tokens(row["prompt"], prepend_bos=False).size(1) for row in rows]
    rows = [row for row, length in zip(rows, lengths, strict=True) if length == median(lengths)]

    print("| Sweep | Prompts | TransformerLens | Headscope | Ratio | Largest difference |\n|---|--:|--:|--:|--:|--:|")
    for name, prompts, by_position in (("Each head", rows[:32], False), ("Each head at each position", rows[:8], True)):
        runs = [
            (transformer_lens(model, prompts, by_position), headscope(prompts, by_position, options))
            for _ in range(options.rounds)
        ]
        theirs, ours = (median(run[side][0] for run in runs) for side in (0, 1))
        (_, expected), (_, found) = runs[-1]
        error = max(abs(found[place] - effect) for place, effect in expected.items())
        print(
            f"| {name} | {len(prompts)} | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f} | {error:.0e} |",
            flush=True,
        )
        if error > 1e-3:
            raise SystemExit("The effects differ by more than rounding.")


if __name__ == "__main__":
    main()
