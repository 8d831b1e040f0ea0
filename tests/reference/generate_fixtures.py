"""Rewrites tests/fixtures: per family a tiny checkpoint, a test set, and Transformers' and sacreBLEU's answers."""

import json
import random
import shutil
from pathlib import Path

import sacrebleu
import torch
from oracle import Oracle, by_head
from relevance import relevance
from sacrebleu.significance import PairedTest
from tiny_models import WRITERS

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
EXAMPLES = 48
SCORED_EXAMPLES = 6
MAX_NEW_TOKENS = 16
PREFIXES = {"t5": "translate: ", "marian": ">>deu<< "}
AWKWARD_TEXTS = [
    "",
    "  two  spaces\tand a tab ",
    "Café Straße über cafe\u0301 İstanbul",
    "日本語 and 한국어 \U0001f600\U0001f600!",
    "no\u00a0break zero\u200bwidth soft\u00adhyphen next\u0085line",
    "\ufb01ne \uff21 \u2581mark „quoted“ don't 3.5% $4",
    "a[SEP]b [MASK] </s>c <unk> d<extra_id_0>e <pad>",
    "Headscope<br>headscope",
    "x" * 101 + " " + "x" * 7,
]
GENERATION_SETTINGS = [
    {"length_penalty": 0.0},
    {"length_penalty": 2.0, "early_stopping": "never"},
    {"early_stopping": True},
    {"no_repeat_ngram_size": 2, "min_length": 6, "forced_bos_token_id": 9},
]


def sample_rows(name):
    lines = (ROOT / "resources/samples" / name).read_text().splitlines()[1:]
    return [line.split("\t") for line in lines]


def make_examples(oracle, english):
    """Answers come from the model itself, so that the metrics are well above chance and have room to fall."""
    examples = [{"text": text} for text in english[:EXAMPLES]]
    for index, example in enumerate(examples):
        if oracle.translates:
            example["target"] = ""
            example["target"] = oracle.output(example, beam=1 + index % 2, max_new_tokens=MAX_NEW_TOKENS).strip()
            continue
        if oracle.config.model_type == "bert":
            example["pair"] = english[-1 - index]
        example["label"] = 0
        example["label"] = (oracle.logits(example).argmax().item() + (index % 8 == 7)) % oracle.config.num_labels
    return examples


def balance_classifier(folder, english):
    """Random weights favour one label; centring the logits makes predictions vary and respond to a mask."""
    oracle = Oracle(folder)
    logits = torch.cat([oracle.logits(example) for example in make_examples(oracle, english)])
    oracle.model.classifier.bias.data -= logits.mean(0)
    is_sharded = (folder / "model.safetensors.index.json").exists()
    oracle.model.to(torch.float32 if is_sharded else torch.float16).save_pretrained(
        folder, max_shard_size="70KB" if is_sharded else "1GB"
    )


def write_table(path, examples):
    names = {"text": "sentence1" if "pair" in examples[0] else "text", "pair": "sentence2"}
    rows = [[names.get(key, key) for key in examples[0]], *(map(str, example.values()) for example in examples)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def answers(oracle, examples, off):
    with oracle.gated(off) as gates:
        outputs = [oracle.output(example, max_new_tokens=MAX_NEW_TOKENS) for example in examples]
        scored = examples[:SCORED_EXAMPLES]
        first = oracle.inputs(examples[0])
        result = {
            "off": off,
            "outputs": outputs,
            "metrics": {"loss": oracle.loss(examples)},
            "logits": oracle.logits(examples[0]).flatten(0, -2)[-1].tolist(),
            "last_attention_row": by_head({layer: w[:1, -1] for layer, w in oracle.attention(first).items()}),
            "confidence": by_head(oracle.confidence(scored)),
            "lrp": by_head(relevance(oracle, scored)),
            "importance": by_head(oracle.importance(scored, gates)),
        }
        if oracle.translates:
            result["beam_outputs"] = [oracle.output(example, 3, MAX_NEW_TOKENS) for example in examples]
            references = [[example["target"] for example in examples]]
            result["metrics"]["bleu"] = sacrebleu.corpus_bleu(outputs, references).score
            result["metrics"]["chrf"] = sacrebleu.corpus_chrf(outputs, references).score
        else:
            labels = [oracle.config.id2label[example["label"]] for example in examples]
            result["metrics"]["accuracy"] = 100 * sum(map(str.__eq__, outputs, labels)) / len(examples)
    return result


def describe(oracle, examples):
    off = "enc.0.1,enc.1.*,dec.0.2,cross.0.0,cross.1.*" if oracle.translates else "enc.0.1,enc.1.*,enc.2.3"
    tokenizer = oracle.tokenizer
    expected = {
        "prefix": oracle.prefix,
        "max_new_tokens": MAX_NEW_TOKENS,
        "scored_examples": SCORED_EXAMPLES,
        "tokenized": [
            {"text": text, "source": tokenizer(text).input_ids, "target": tokenizer(text_target=text).input_ids}
            for text in AWKWARD_TEXTS
        ],
        "truncated_pairs": [
            {"text": text, "pair": pair, "ids": tokenizer(text, pair, truncation=True, max_length=12).input_ids}
            for text, pair in [("a " * i, "b " * j) for i, j in [(2, 20), (20, 2), (9, 9), (7, 8), (8, 7)]]
            if not oracle.translates
        ],
        "dense": answers(oracle, examples, ""),
        "masked": answers(oracle, examples, off),
    }
    if oracle.translates:
        expected["settings"] = [
            {"values": values, "outputs": [oracle.output(e, 3, MAX_NEW_TOKENS, **values) for e in examples[:16]]}
            for values in GENERATION_SETTINGS
        ]
    return expected


def metric_answers(german):
    generator = random.Random(5)

    def damaged(rate):
        return [" ".join(word for word in line.split() if generator.random() > rate) for line in german]

    systems = {"baseline": damaged(0.2), "system": damaged(0.21)}
    metrics = {"bleu": sacrebleu.BLEU(references=[german]), "chrf": sacrebleu.CHRF(references=[german])}
    _, paired = PairedTest(list(systems.items()), metrics, None, test_type="bs")()
    cases = [
        (
            "It costs $3.50, or 1,000-2,000 (e.g. in 5-day lots)...",
            ["It costs $ 3.50 , or 1,000 - 2,000 (e.g., lots)."],
        ),
        ("a &amp;lt; b &quot;c&quot; <skipped>d e-\nf", ['a < b " c " d ef']),
        ("the the the the the", ["the cat is on the mat", "the the one"]),
        ("one two three four", ["one two three", "one two three four five"]),
        ("no\u00a0break\u2028line\x1csep „Zitat“ .5 5. ,x\t", ["no break line sep „Zitat“ . 5 5 . , x"]),
        ("ab", ["abc"]),
        ("", ["something"]),
        ("something else entirely here", [""]),
    ]
    return {
        "references": german,
        **systems,
        "p_values": {"bleu": paired["BLEU"][1].p_value, "chrf": paired["chrF2"][1].p_value},
        "cases": [
            {
                "hypothesis": hypothesis,
                "references": references,
                "bleu": sacrebleu.corpus_bleu([hypothesis], [[r] for r in references]).score,
                "chrf": sacrebleu.corpus_chrf([hypothesis], [[r] for r in references]).score,
            }
            for hypothesis, references in cases
        ],
    }


def write_json(path, value):
    rounded = json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.8g}"))
    path.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


def main():
    english, german = map(list, zip(*sample_rows("english-german.tsv"), strict=True))
    for name, write in WRITERS.items():
        folder = FIXTURES / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write(folder, english, german)
        if "bert" in name:
            balance_classifier(folder, english)
        oracle = Oracle(folder, PREFIXES.get(name, ""))
        examples = make_examples(oracle, english)
        write_table(FIXTURES / f"{name}.tsv", examples)
        write_json(FIXTURES / f"{name}.json", describe(oracle, examples))
    write_json(FIXTURES / "sacrebleu.json", metric_answers(german))


if __name__ == "__main__":
    main()
