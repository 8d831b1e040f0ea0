"""Times greedy generation in Headscope, Transformers and llama.cpp in turns, and checks that they write the same.

Each rate counts the tokens after the prompt has been read. Headscope computes in fp32, but reads weights as bf16 where
that holds them exactly, so the peers run in both types.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import gguf
import torch
import transformers
from peers import TYPES

ROOT = Path(__file__).resolve().parents[2]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "Write a long story about a lighthouse keeper who finds a map in a bottle."
PRECISIONS = ("fp32", "bf16")
INSTALLING = """\
llama.cpp was not found. Put llama-bench and llama-completion on the PATH, or install them and name their folder:
  micromamba create --prefix ~/.cache/headscope/llama-cpp --channel conda-forge 'llama.cpp=*=cpu*'
  export HEADSCOPE_LLAMA_CPP=~/.cache/headscope/llama-cpp"""
UNTUNED = """
This llama.cpp leaves the processor's AVX2 unused, so its rates understate llama.cpp. For a fair peer, build it here."""


def llama_cpp_program(name: str) -> str:
    folder = os.environ.get("HEADSCOPE_LLAMA_CPP")
    program = shutil.which(name, path=f"{folder}/bin{os.pathsep}{folder}" if folder else None)
    if not program:
        raise SystemExit(INSTALLING)
    return program


def finished(*command: object) -> subprocess.CompletedProcess[str]:
    run = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(f"{command[0]} failed:\n{run.stderr}")
    return run


def write_gguf(
    path: Path, model: transformers.PreTrainedModel, tokenizer: transformers.PreTrainedTokenizerBase, precision: str
) -> None:
    """For a Llama with SmolLM's tokenizer. Vectors stay in fp32, as llama.cpp's converter leaves them."""
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16 if precision == "bf16" else gguf.LlamaFileType.ALL_F32)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    ids, special = range(config.vocab_size), tokenizer.added_tokens_decoder
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in ids])
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring coordinates, where Transformers pairs the two halves of a head.
            weight = weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        is_halved = precision == "bf16" and weight.dim() > 1
        kind = gguf.GGMLQuantizationType.BF16 if is_halved else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weight.numpy(), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Stopwatch(transformers.generation.BaseStreamer):
    """Notes when the prompt and each new token arrive."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, _tokens: torch.Tensor) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


class Contest:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.bench, self.completion = llama_cpp_program("llama-bench"), llama_cpp_program("llama-completion")
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        messages = [{"role": "user", "content": QUESTION}]
        self.prompt = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        self.prompt_tokens = self.prompt.input_ids.size(1)
        load = transformers.AutoModelForCausalLM.from_pretrained
        self.models = {precision: load(MODEL, dtype=TYPES[precision]) for precision in PRECISIONS}
        self.files = {precision: scratch / f"{precision}.gguf" for precision in PRECISIONS}
        for precision, path in self.files.items():
            write_gguf(path, self.models["fp32"], self.tokenizer, precision)

    def headscope(self) -> dict:
        limits = f"--max-new-tokens={self.options.tokens}", f"--threads={self.options.threads}", "--device=cpu"
        command = self.options.build / "headscope-cli", "generate", f"--model={MODEL}", f"--text={QUESTION}", "--json"
        return json.loads(finished(*command, *limits).stdout)

    def transformers_reply(self, precision: str, stopwatch: Stopwatch | None = None) -> list[int]:
        limit = self.options.tokens
        ids = self.models[precision].generate(**self.prompt, max_new_tokens=limit, do_sample=False, streamer=stopwatch)
        return ids[0, self.prompt_tokens :].tolist()

    def transformers_rate(self, precision: str) -> float:
        stopwatch = Stopwatch()
        steps = len(self.transformers_reply(precision, stopwatch)) - 1
        return steps / (stopwatch.times[-1] - stopwatch.times[1])

    def llama_cpp(self, program: str, precision: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        machine = "--threads", self.options.threads, "--n-gpu-layers", 0
        return finished(program, "--model", self.files[precision], *machine, *arguments)

    def llama_cpp_reply(self, precision: str, cache: str) -> str:
        prompt = "--prompt", self.tokenizer.decode(self.prompt.input_ids[0]), "--no-conversation", "--no-display-prompt"
        search = "--temp", 0, "--predict", self.options.tokens, "--cache-type-k", cache, "--cache-type-v", cache
        return self.llama_cpp(self.completion, precision, *prompt, *search).stdout

    def llama_cpp_rate(self, precision: str) -> float:
        work = "--n-prompt", 0, "--n-depth", self.prompt_tokens, "--n-gen", self.options.tokens - 1
        report = self.llama_cpp(self.bench, precision, *work, "--repetitions", 1, "--output", "json")
        return json.loads(report.stdout)[0]["avg_ts"]

    def shared_tokens(self) -> dict[str, int]:
        """How far each peer writes what Headscope does. This also warms them up."""
        ours = self.headscope()
        if (ours["prompt_tokens"], len(ours["ids"])) != (self.prompt_tokens, self.options.tokens):
            raise SystemExit("Headscope read another prompt, or ended its reply early: try fewer --tokens")
        # Texts are compared, since a reply may be tokenised otherwise than it was written.
        decode = self.tokenizer.decode
        replies = {f"Transformers in {kind}": decode(self.transformers_reply(kind)) for kind in PRECISIONS}
        # llama.cpp is timed with its usual fp16 cache, whose rounding may change a close choice.
        replies |= {f"llama.cpp in {kind}": self.llama_cpp_reply(kind, "f16") for kind in PRECISIONS}
        beginnings = [decode(ours["ids"][: count + 1]) for count in range(self.options.tokens)]
        exact = replies["Transformers in fp32"], self.llama_cpp_reply("fp32", "f32")
        if not all(reply.startswith(beginnings[-1]) for reply in exact):
            raise SystemExit("The replies in fp32 differ")
        return {name: sum(map(reply.startswith, beginnings)) for name, reply in replies.items()}

    def run(self) -> None:
        shared = self.shared_tokens()
        rates = {"Transformers": self.transformers_rate, "llama.cpp": self.llama_cpp_rate}
        peers = {f"{name} in {kind}": partial(rate, kind) for name, rate in rates.items() for kind in PRECISIONS}
        ours, theirs = [], {name: [] for name in peers}
        for _ in range(self.options.rounds):
            ours.append(self.headscope()["tokens_per_second"])
            for name, rate in peers.items():
                theirs[name].append(rate())
        print(f"{MODEL}: {self.options.tokens} tokens after a prompt of {self.prompt_tokens}\n")
        print("| Peer | Its tokens/s | Headscope | Ratio (range) | Same tokens |\n|---|--:|--:|---|--:|")
        for name, own in theirs.items():
            ratios = [a / b for a, b in zip(ours, own, strict=True)]
            ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            print(f"| {name} | {median(own):.1f} | {median(ours):.1f} | {ratio} | {shared[name]} |")

    def describe_machine(self) -> str:
        processor = Path("/proc/cpuinfo").read_text()
        named = re.search(r"model name\s*: (.*)", processor)
        log = self.llama_cpp(self.completion, "fp32", "--prompt", "A", "--predict", 1, "--no-conversation").stderr
        features = re.findall(r"(\w+) = 1 \|", log.partition("CPU :")[2].partition("\n")[0])
        description = (
            f"{named[1] if named else 'CPU'}, {self.options.threads} threads; Transformers {transformers.__version__}, "
            f"llama.cpp with {', '.join(features)}"
        )
        return description + (UNTUNED if "avx2" in processor and "AVX2" not in features else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="HEADSCOPE_LLAMA_CPP may name llama.cpp's folder.")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tokens", type=int, default=128, help="to write, at least 2")
    options = parser.parse_args()
    if options.tokens < 2 or options.rounds < 1:
        parser.error("a rate needs at least two tokens and one round")
    torch.set_num_threads(options.threads)
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        contest = Contest(options, Path(scratch))
        print(contest.describe_machine(), flush=True)
        contest.run()


if __name__ == "__main__":
    main()
