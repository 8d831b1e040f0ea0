"""Writes checkpoints of real models' shapes with random weights, and random test sets. Nothing is downloaded."""

import argparse
import random
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from peers import CLASSES, TYPES
from workloads import T5_PROJECTIONS, Workload

SPECIAL = ["<pad>", "</s>", "<unk>", "<s>"]
LLAMA = {"vocab_size": 128256, "num_attention_heads": 32, "num_key_value_heads": 8, "max_position_embeddings": 131072}
CONFIGS = {
    "bert": transformers.BertConfig(num_labels=3),
    "t5": transformers.T5Config(decoder_start_token_id=0),
    "llama-1b": transformers.LlamaConfig(
        hidden_size=2048, intermediate_size=8192, num_hidden_layers=16, tie_word_embeddings=True, **LLAMA
    ),
    "llama-8b": transformers.LlamaConfig(hidden_size=4096, intermediate_size=14336, num_hidden_layers=32, **LLAMA),
}
TEMPLATES = {"bert": {"single": "<s> $A </s>", "pair": "<s> $A </s> $B:1 </s>:1"}, "t5": {"single": "$A </s>"}}
LANGUAGE_MODEL_TOKENS = 32768
# A CPU gets a small share of each test set, and neither the longest texts nor the largest model.
CPU_SHARE = 64


def random_workloads(folder: Path, device: str) -> list[Workload]:
    bert = {"enc": "bert.encoder.layer.{}.attention.output.dense"}
    workloads = [
        Workload("BERT-base", str(folder / "bert"), "accuracy", folder / "pairs.tsv", bert, layers=12, heads=12),
        # With random weights no translation ends early.
        Workload(
            "t5-small",
            str(folder / "t5"),
            "bleu",
            folder / "source.txt",
            T5_PROJECTIONS,
            layers=6,
            heads=8,
            references=[folder / "target.txt"],
            max_new_tokens=32,
        ),
    ]
    for size, length in [("1b", 512)] if device == "cpu" else [("1b", 512), ("1b", 4096), ("8b", 512), ("8b", 4096)]:
        workloads.append(
            Workload(
                f"Llama {size.upper()}, {length} tokens",
                str(folder / f"llama-{size}"),
                "perplexity",
                folder / f"texts-{length}.txt",
                {"dec": "model.layers.{}.self_attn.o_proj"},
                layers=CONFIGS[f"llama-{size}"].num_hidden_layers,
                heads=32,
            )
        )
    return workloads


def write_test_sets(folder: Path, share: int) -> None:
    draw = random.Random(0)

    def text(words: int) -> str:
        return " ".join(f"w{draw.randrange(len(SPECIAL), 30000)}" for _ in range(words))

    def sentence(usual: int) -> str:
        return text(min(1 + round(usual * draw.lognormvariate(0, 0.5)), 200))

    def write(name: str, lines: list[str]) -> None:
        (folder / name).write_text("".join(line + "\n" for line in lines))

    pairs = [f"{sentence(22)}\t{sentence(10)}\t{row % 3}" for row in range(10000 // share)]
    write("pairs.tsv", ["premise\thypothesis\tlabel", *pairs])
    for name in ("source.txt", "target.txt"):
        write(name, [sentence(26) for _ in range(3000 // share)])
    for length in (512, 4096):
        write(f"texts-{length}.txt", [text(length) for _ in range(LANGUAGE_MODEL_TOKENS // share // length)])


def tokenizer_for(name: str) -> Any:
    """Each of the words w4, w5 ... is one token."""
    words = SPECIAL + [f"w{index}" for index in range(len(SPECIAL), CONFIGS[name].vocab_size)]
    vocabulary = {word: index for index, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.decoder = tokenizers.decoders.WordPiece()
    if name in TEMPLATES:
        special = [(word, vocabulary[word]) for word in ("<s>", "</s>")]
        tokenizer.post_processor = tokenizers.processors.TemplateProcessing(**TEMPLATES[name], special_tokens=special)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_input_names=["input_ids", "attention_mask", *(["token_type_ids"] if name == "bert" else [])],
        **dict(zip(["pad_token", "eos_token", "unk_token", "bos_token"], SPECIAL, strict=True)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    options.folder.mkdir(parents=True, exist_ok=True)
    write_test_sets(options.folder, CPU_SHARE if options.device == "cpu" else 1)
    for model, metric in {work.model: work.metric for work in random_workloads(options.folder, options.device)}.items():
        name = Path(model).name
        # The tokenizer is written last, so it marks a whole checkpoint.
        if not Path(model, "tokenizer.json").exists():
            torch.manual_seed(0)
            with torch.device(options.device):
                CLASSES[metric].from_config(CONFIGS[name], dtype=TYPES["bf16"]).save_pretrained(model)
            tokenizer_for(name).save_pretrained(model)


if __name__ == "__main__":
    main()
