"""Times Headscope and Transformers with hooks on the models of randommodels.py, in one precision on one device."""

import argparse
import gc
import math
import os
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from statistics import mean, median
from typing import Any

import torch
import transformers
from clicker import clicker
from peers import TYPES, Transformers
from randommodels import random_workloads
from workloads import Workload

WORKS = ["Cold pass", "Importance", "Click"]
CLICKED_LAYERS = 4


def measure_headscope(workloads: list[Workload], options: argparse.Namespace) -> list[dict[str, Any]]:
    """The workloads have one model. Each side has the device to itself, since the largest would not fit twice."""
    machine = (options.build, options.device, options.threads, options.precision)
    results = []
    with clicker(*machine, interactive=False) as program:
        for workload in workloads:
            passes, scores = [], []
            for _ in range(options.warm_ups + options.rounds):
                program.open(workload)
                passes.append(program.click(""))
                scores.append(program.importance())
            results.append(
                {
                    "Cold pass": median(answer["seconds"] for answer in passes[options.warm_ups :]),
                    "Importance": median(answer["seconds"] for answer in scores[options.warm_ups :]),
                    "answer": passes[-1],
                    "scores": scores[-1]["scores"],
                }
            )
    with clicker(*machine, interactive=True) as window:
        for workload, result in zip(workloads, results, strict=True):
            window.open(workload)
            window.click("")
            layers = workload.layer_names()
            spread = [layers[len(layers) * (2 * part + 1) // (2 * CLICKED_LAYERS)] for part in range(CLICKED_LAYERS)]
            result["Click"] = mean(window.click(f"{layer}.1")["seconds"] for layer in spread)
    return results


def at_best_size(run: Callable[[int], tuple[float, Any]], sizes: list[int], rounds: int) -> tuple[int, float, Any]:
    """Trying the sizes warms it up."""
    seconds = {}
    for size in sizes if len(sizes) > 1 else []:
        try:
            seconds[size] = run(size)[0]
        except torch.OutOfMemoryError:
            break
    best = min(seconds, key=seconds.__getitem__, default=sizes[0])
    runs = [run(best) for _ in range(rounds)]
    return best, median(time for time, _ in runs), runs[-1][1]


def compare(workload: Workload, ours: dict[str, Any], peer: Transformers, options: argparse.Namespace) -> bool:
    """Prints the workload's rows, and returns whether the two sides computed the same."""
    tokens = mean(map(len, peer.ids))
    budgets = [512] if options.device == "cpu" else [4096, 16384, 65536]
    sizes = sorted({min(math.ceil(budget / tokens), len(peer.ids)) for budget in budgets})
    size, cold, outputs = at_best_size(peer.evaluate, sizes, options.rounds)
    _, importance, scores = at_best_size(peer.importance, sizes, options.rounds)
    layers = workload.layer_names()
    theirs = {"Cold pass": cold, "Importance": importance, "Click": peer.evaluate(size, f"{layers[0]}.1")[0]}

    found = torch.tensor([ours["scores"][f"{layer}.{head}"] for layer in layers for head in range(workload.heads)])
    error = ((found - scores.flatten()).norm() / scores.norm()).item()
    agrees = error < (0.01 if options.precision == "fp32" else 0.1)
    if workload.metric == "perplexity":
        difference = abs(math.log(ours["answer"]["perplexity"]) - mean(outputs))
        agrees = agrees and difference < 0.01
        likeness = f"Losses differ by {difference:.1e}"
    else:
        equal = mean(a == b for a, b in zip(outputs, ours["answer"]["outputs"], strict=True))
        # Random weights leave near ties, which half precision breaks either way.
        agrees = agrees and (equal > 0.9 or options.precision != "fp32")
        likeness = f"{equal:.0%} of outputs are equal"
    for work, check in zip(WORKS, [likeness, f"Scores differ by {error:.1e}", ""], strict=True):
        times = f"{theirs[work]:.3f} s | {ours[work]:.3f} s | {theirs[work] / ours[work]:.2f}"
        print(f"| {work} | {workload.name} | {len(peer.ids)} | {times} | {check} |", flush=True)
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that randommodels.py has filled")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--precision", choices=TYPES, help="default: bf16, and on the CPU fp32")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", default="", help="run the workloads whose name contains this")
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    options.precision = options.precision or ("fp32" if on_cpu else "bf16")
    options.warm_ups = 0 if on_cpu else 1
    torch.set_num_threads(options.threads)
    transformers.logging.disable_progress_bar()

    device = "CPU" if on_cpu else torch.cuda.get_device_name()
    print(f"{device}, {options.precision}; PyTorch {torch.__version__}, Transformers {transformers.__version__}\n")
    print("| Work | Model | Examples | Transformers | Headscope | Ratio | Check |\n|---|---|--:|--:|--:|--:|---|")
    chosen = [
        workload for workload in random_workloads(options.folder, options.device) if options.only in workload.name
    ]
    problems = []
    for _, group in groupby(chosen, key=lambda workload: workload.model):
        workloads = list(group)
        try:
            for workload, ours in zip(workloads, measure_headscope(workloads, options), strict=True):
                if not compare(workload, ours, Transformers(workload, options.device, options.precision), options):
                    problems.append(f"{workload.name}: the answers differ by more than rounding")
        except RuntimeError as error:
            problems.append(f"{workloads[0].name}: {error}")
        gc.collect()
        torch.cuda.empty_cache()
    if problems:
        raise SystemExit("\n".join(problems))


if __name__ == "__main__":
    main()
