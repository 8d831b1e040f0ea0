"""Times the same jobs as commands of the checkout, as calls from Python, and as commands of other builds, in turns."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ["HEADSCOPE_TEST_DATA"])
SST = {"model": "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "data": str(DATA / "sst2/dev.tsv")}
T5 = {
    "model": "google-t5/t5-small",
    "data": str(DATA / "wmt/newstest2013.en-de.en"),
    "ref": str(DATA / "wmt/newstest2013.en-de.de"),
    "prefix": "translate English to German: ",
}
CHAT = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct"}
# The command, what opens the study, and the call's own options.
JOBS = {
    "eval": ("eval", SST | {"limit": 400}, {"off": "enc.1.11"}),
    "eval, int8": ("eval", SST | {"precision": "int8"}, {"off": "enc.1.11"}),
    "eval, bf16": ("eval", SST | {"precision": "bf16"}, {"off": "enc.1.11"}),
    "translate": ("eval", T5 | {"limit": 150}, {}),
    "importance": ("heads", SST | {"limit": 300}, {"score": "importance"}),
    "relevance": ("heads", T5 | {"limit": 100}, {"score": "attnlrp"}),
    "sweep": ("heads", SST | {"limit": 24}, {"score": "ablation"}),
    "generate": ("generate", CHAT, {"text": "Tell me a long story.", "max_new_tokens": 256}),
    "prune": ("prune", SST | {"limit": 100}, {"remove": "20%", "step": "20%"}),
    "distil": ("prune", SST | {"limit": 100}, {"remove": "10%", "distil_steps": 4}),
}
# PyTorch has computed before, as it has in a notebook.
CALL = """
import json, sys, time, torch, headscope
torch.ones(999, 999).matmul(torch.ones(999, 999)).exp()
command, opening, own = json.loads(sys.argv[1])
start = time.perf_counter()
result = getattr(headscope.open(**opening), command.replace("eval", "evaluate"))(**own)
print(json.dumps({"seconds": result.seconds, "whole": time.perf_counter() - start}))
"""


def measure(program, job):
    """The seconds of the work, and of opening and work together."""
    command, opening, own = job
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (opening | own).items()]
    words = (
        [sys.executable, "-c", CALL, json.dumps(job)] if program == "Python" else [program, command, *flags, "--json"]
    )
    start = time.perf_counter()
    answer = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)
    return answer["seconds"], answer.get("whole", time.perf_counter() - start)


def spelt(ratios):
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=["Python"], help="Python, or a headscope-cli")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    programs = [str(ROOT / "build/headscope-cli"), *options.programs]
    with tempfile.TemporaryDirectory() as state:
        os.environ.update(XDG_STATE_HOME=state, PYTHONPATH=str(ROOT / "build/python"))
        for name in options.jobs:
            rounds = [[measure(program, JOBS[name]) for program in programs] for _ in range(options.rounds)]
            print(f"{name}: the checkout's command works for {spelt([times[0][0] for times in rounds])} s")
            for index, program in enumerate(options.programs, 1):
                work, whole = ([times[index][part] / times[0][part] for times in rounds] for part in (0, 1))
                print(f"  {program}: {spelt(work)} of that, and with opening {spelt(whole)}", flush=True)


if __name__ == "__main__":
    main()
