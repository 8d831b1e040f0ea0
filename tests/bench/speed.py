"""Times Headscope, Transformers and CTranslate2 in turns, on the same threads, and checks that they agree."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from typing import Any

import ctranslate2
import sacrebleu
import torch
import transformers
from clicker import clicker
from ctranslatepeer import CTranslate2
from peers import Transformers, timed
from workloads import Workload, lines_of, workloads

ROOT = Path(__file__).resolve().parents[2]
PARTS = ["eval", "click", "sweep", "importance", "int8", "busy"]
# Transformers takes as long whichever head is off, so it runs only some of them.
PEER_MASKS = 3


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def fastest(name: str, run: Callable[..., tuple[float, Any]], choices: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    seconds = {choice: run(*choice)[0] for choice in choices}
    say(f"{name}: " + ", ".join(f"{choice}: {time:.1f} s" for choice, time in seconds.items()))
    return min(seconds, key=seconds.__getitem__)


def require_same(peer: str, theirs: list[str], ours: list[str]) -> None:
    if differing := sum(a != b for a, b in zip(theirs, ours, strict=True)):
        raise SystemExit(f"{differing} outputs differ from those of {peer}")


def require_close(found: torch.Tensor, wanted: torch.Tensor) -> None:
    errors = (found - wanted).abs() / wanted
    say(f"Importance differs from Transformers' by {errors.median():.1e} in the median, {errors.max():.1e} at most")
    # A ReLU whose input rounds to the other side of zero moves the gradients of some heads.
    if not (errors.median() < 1e-3 and errors.max() < 1e-2):
        raise SystemExit("That is more than rounding explains")


class Contest:
    def __init__(self, workload: Workload, options: argparse.Namespace, scratch: Path) -> None:
        self.workload, self.options, self.scratch = workload, options, scratch
        self.peer = Transformers(workload, options.device)
        self.sizes = [(size,) for size in options.batch_sizes]

    @cached_property
    def size(self) -> int:
        return fastest("Transformers by batch size", self.peer.evaluate, self.sizes)[0]

    def headscope(self, *arguments: str, threads: int = 0) -> Any:
        command = [self.options.build / "headscope-cli", *arguments, "--model", self.workload.model, "--json"]
        machine = [f"--device={self.options.device}", f"--threads={threads or self.options.threads}"]
        return json.loads(subprocess.check_output([*command, *self.workload.arguments, *machine]))

    def rival(self, precision: str) -> tuple[str, Callable[[], tuple[float, list[str]]]]:
        """CTranslate2's description, and a pass at its best settings."""
        rival = CTranslate2(self.peer, str(self.scratch / precision), self.options.threads, precision)
        choices = [(size, workers) for (size,) in self.sizes for workers in sorted({1, self.options.threads})]
        size, workers = fastest("CTranslate2 by batch size and workers", rival.evaluate, choices)
        return f"CTranslate2 in {precision}, batch {size}, {workers} at once", lambda: rival.evaluate(size, workers)

    def report(self, work: str, peer: str, theirs: list[float], ours: list[float]) -> None:
        ratios = [a / b for a, b in zip(theirs, ours, strict=True)]
        spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
        times = f"{median(theirs):.2f} s | {median(ours):.2f} s"
        print(f"| {work} | {self.workload.name} | {peer} | {times} | {median(ratios):.2f}{spread} |", flush=True)

    def eval(self) -> None:
        peers = dict(
            [self.rival("float32"), (f"Transformers, batch {self.size}", lambda: self.peer.evaluate(self.size))]
        )
        theirs, ours, outputs = {name: [] for name in peers}, [], self.scratch / "outputs.txt"
        for _ in range(self.options.rounds):
            ours.append(self.headscope("eval", f"--metrics={self.workload.metric}", f"--outputs={outputs}")["seconds"])
            for name, run in peers.items():
                seconds, their_outputs = run()
                require_same(name, their_outputs, lines_of(outputs))
                theirs[name].append(seconds)
        for name in peers:
            self.report("Cold `eval`", name, theirs[name], ours)

    def click(self) -> None:
        """A head of each layer in each round, once the original model has been measured."""
        options, layers = self.options, self.workload.layer_names()
        theirs, ours = [], []
        with clicker(options.build, options.device, options.threads, "fp32", interactive=True) as window:
            window.open(self.workload)
            window.click("")
            for turn in range(options.rounds):
                heads = [f"{layer}.{(3 * index + turn) % self.workload.heads}" for index, layer in enumerate(layers)]
                answers = {head: window.click(head) for head in heads}
                checked = heads[turn * len(heads) // options.rounds]
                seconds, outputs = self.peer.evaluate(self.size, checked)
                require_same(f"Transformers without {checked}", outputs, answers[checked]["outputs"])
                theirs.append(seconds)
                ours.append(mean(answer["seconds"] for answer in answers.values()))
        self.report("Click", f"Transformers, batch {self.size}", theirs, ours)

    def score(self, outputs: list[str]) -> float:
        answers = self.peer.answers
        if self.workload.translates:
            return sacrebleu.corpus_bleu(outputs, [answers]).score
        labels = self.peer.model.config.id2label
        return 100 * mean(output == labels[int(answer)] for output, answer in zip(outputs, answers, strict=True))

    def sweep(self) -> None:
        layers = self.workload.layer_names()
        indices = range(min(self.options.sweep_heads, self.workload.heads))
        heads = [f"{layer}.{index}" for layer in layers for index in indices]
        passes = {"": self.peer.evaluate(self.size)}
        ours = self.headscope("heads", "--score=ablation", "--heads=" + ",".join(heads))
        for head in heads[:: len(heads) // PEER_MASKS]:
            passes[head] = self.peer.evaluate(self.size, head)
            kind, layer, index = head.split(".")
            change = self.score(passes[head][1]) - self.score(passes[""][1])
            if abs(change - ours["scores"][kind][int(layer)][int(index)]) > 1e-6:
                raise SystemExit(f"The change without {head} differs from Transformers'")
        theirs = mean(seconds for seconds, _ in passes.values()) * (len(heads) + 1)
        self.report(f"Sweep of {len(heads)} heads", "Transformers, scaled up", [theirs], [ours["seconds"]])

    def importance(self) -> None:
        (size,) = fastest("Transformers' importance by batch size", self.peer.importance, self.sizes[:-1])
        theirs, ours = [], []
        for _ in range(self.options.rounds):
            answer = self.headscope("heads", "--score=importance", "--raw")
            seconds, wanted = self.peer.importance(size)
            found = torch.tensor([row for kind in self.workload.projections for row in answer["scores"][kind]])
            require_close(found, wanted)
            theirs.append(seconds)
            ours.append(answer["seconds"])
        self.report("Importance", f"Transformers, batch {size}", theirs, ours)

    def int8(self) -> None:
        name, rival = self.rival("int8")
        metric, seconds = self.workload.metric, {"fp32": [], "int8": [], "rival": []}
        scores = {}
        for _ in range(self.options.rounds):
            for precision in ("fp32", "int8"):
                answer = self.headscope("eval", f"--metrics={metric}", f"--precision={precision}")
                seconds[precision].append(answer["seconds"])
                scores[precision] = answer["metrics"][metric]
            time, outputs = rival()
            seconds["rival"].append(time)
            scores["rival"] = self.score(outputs)
        work = f"Cold `eval` in int8, {scores['int8']:.2f}"
        self.report(work, f"{name}, {scores['rival']:.2f}", seconds["rival"], seconds["int8"])
        self.report(work, f"Headscope in fp32, {scores['fp32']:.2f}", seconds["fp32"], seconds["int8"])

    def busy(self) -> None:
        """Other programs keep all cores but one busy."""
        alone, beside, evaluate = [], [], ["eval", f"--metrics={self.workload.metric}"]
        for _ in range(self.options.rounds):
            alone.append(self.headscope(*evaluate, threads=1)["seconds"])
            others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() - 1)]
            try:
                beside.append(self.headscope(*evaluate)["seconds"])
            finally:
                for other in others:
                    other.kill()
        self.report("Cold `eval` on a busy machine", "One thread on an idle one", alone, beside)


def describe_machine(options: argparse.Namespace) -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = torch.cuda.get_device_name() if options.device == "cuda" else named[1] if named else "CPU"
    square = torch.randn(3072, 3072, device=options.device)
    seconds = min(timed(lambda: (square @ square)[0, 0].item())[0] for _ in range(8))
    return (
        f"{processor}, {options.threads} threads; Transformers {transformers.__version__}, CTranslate2 "
        f"{ctranslate2.__version__}; PyTorch's best large product: {2 * len(square) ** 3 / seconds / 1e9:.0f} GFLOP/s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("HEADSCOPE_TEST_DATA", "."), help="holds sst2/ and wmt/"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[16, 32, 64, 128], help="that peers choose from")
    parser.add_argument("--sweep-heads", type=int, default=sys.maxsize, help="of each layer (default: all)")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="int8 and busy are for the CPU")
    parser.add_argument("--only", default="", help="run the workloads whose name contains this")
    options = parser.parse_args()
    if options.device != "cpu":
        options.parts = [part for part in options.parts if part not in ("int8", "busy")]
    torch.set_num_threads(options.threads)
    transformers.logging.disable_progress_bar()

    print(describe_machine(options))
    print("\n| Work | Model | Peer | Its time | Headscope | Ratio (range) |\n|---|---|---|--:|--:|---|", flush=True)
    for workload in (workload for workload in workloads(options.data) if options.only in workload.name):
        with tempfile.TemporaryDirectory() as scratch:
            contest = Contest(workload, options, Path(scratch))
            for part in options.parts:
                getattr(contest, part)()


if __name__ == "__main__":
    main()
