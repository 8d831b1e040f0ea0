"""Rewrites tests/fixtures: per family a tiny checkpoint, a test set, and Transformers' and sacreBLEU's answers.

Arguments name the fixtures to rewrite; without any, all are.
"""

import json
import math
import random
import shutil
import sys
import tempfile
from pathlib import Path

import sacrebleu
import sklearn.metrics
import torch
from attnlrp import attnlrp
from derived_models import ADAPTERS, CONFIG_CHANGES, PRUNED, patched, write_adapter, write_pruned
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
LANGUAGES = {"m2m100": ("en", "de"), "nllb": ("eng_Latn", "deu_Latn")}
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
            output = oracle.output(example, 1 + index % 2, MAX_NEW_TOKENS)
            example["target"] = "".join(filter(str.isprintable, output)).replace('"', "").strip()
        elif oracle.classifies:
            if oracle.config.num_labels == 3:
                example["pair"] = english[-1 - index]
            example["label"] = 0
            example["label"] = (oracle.logits(example).argmax().item() + (index % 8 == 7)) % oracle.config.num_labels
    return examples


def balance_classifier(folder, english):
    """Random weights favour one label; centring the logits makes predictions vary and respond to a mask."""
    oracle = Oracle(folder)
    logits = torch.cat([oracle.logits(example) for example in make_examples(oracle, english)])
    output = next(part for part in oracle.model.modules() if getattr(part, "out_features", 0) == logits.shape[1])
    if output.bias is None:
        return
    output.bias.data -= logits.mean(0)
    is_sharded = (folder / "model.safetensors.index.json").exists()
    oracle.model.to(torch.float32 if is_sharded else torch.float16).save_pretrained(
        folder, max_shard_size="70KB" if is_sharded else "1GB"
    )


def write_table(path, examples):
    names = {"text": "sentence1" if "pair" in examples[0] else "text", "pair": "sentence2"}
    rows = [[names.get(key, key) for key in examples[0]], *(map(str, example.values()) for example in examples)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def metrics_of(oracle, examples, outputs):
    """The usual metrics, and those that are computed on request."""
    usual, others = {"loss": oracle.loss(examples)}, {}
    if oracle.translates:
        references = [[example["target"] for example in examples]]
        usual["bleu"] = sacrebleu.corpus_bleu(outputs, references).score
        usual["chrf"] = sacrebleu.corpus_chrf(outputs, references).score
        return usual, others
    logits, gold = map(torch.cat, zip(*map(oracle.predict, examples), strict=True))
    if oracle.task != "CAUSAL_LM":
        usual["accuracy"] = 100 * sklearn.metrics.accuracy_score(gold, logits.argmax(1))
    if oracle.classifies:
        others["macro_f1"] = 100 * sklearn.metrics.f1_score(gold, logits.argmax(1), average="macro")
        others["mcc"] = 100 * sklearn.metrics.matthews_corrcoef(gold, logits.argmax(1))
    else:
        usual["perplexity"] = math.exp(usual["loss"])
    return usual, others


def head_scores(oracle, examples, gates):
    scores = {"confidence": oracle.confidence(examples), "lrp": relevance(oracle, examples)}
    scores["attnlrp"], scores["signed_attnlrp"] = attnlrp(oracle, examples, lambda e: oracle.predict(e)[0].amax(1))
    scores["token_importance"] = oracle.token_importance(examples)
    scores["importance"] = oracle.importance(examples, gates)
    return {name: by_head(values) for name, values in scores.items()}


def answers(oracle, examples, off, with_scores):
    with oracle.gated(off) as gates:
        outputs = [oracle.output(example, 1, MAX_NEW_TOKENS) for example in examples]
        result = {"off": off, "outputs": outputs, "logits": oracle.logits(examples[0])[-1].tolist()}
        result["metrics"], result["other_metrics"] = metrics_of(oracle, examples, outputs)
        attention = oracle.attention(oracle.inputs(examples[0])[0])
        result["last_attention_row"] = by_head({layer: weights[:1, -1] for layer, weights in attention.items()})
        if with_scores:
            result |= head_scores(oracle, examples[:SCORED_EXAMPLES], gates)
        if with_scores and oracle.translates:
            result["beam_outputs"] = [oracle.output(example, 3, MAX_NEW_TOKENS) for example in examples]
    result["other_metrics"] |= oracle.against_dense(examples, off)
    return result


def mask_for(oracle):
    if oracle.config.is_encoder_decoder:
        return "enc.0.1,enc.1.*,dec.0.2,cross.0.0,cross.1.*"
    return "enc.0.1,enc.1.*,enc.2.3".replace("enc", oracle.input_kind)


def describe(oracle, examples, with_scores=True):
    return {
        "prefix": oracle.prefix,
        "languages": list(oracle.languages.values()),
        "max_new_tokens": MAX_NEW_TOKENS,
        "scored_examples": SCORED_EXAMPLES,
        "dense": answers(oracle, examples, "", with_scores),
        "masked": answers(oracle, examples, mask_for(oracle), with_scores),
    }


def describe_details(name, oracle, examples):
    tokenizer = oracle.tokenizer
    expected = {
        "tokenized": [
            {"text": text, "source": tokenizer(text).input_ids, "target": tokenizer(text_target=text).input_ids}
            for text in AWKWARD_TEXTS
        ],
        "truncated_pairs": [
            {"text": text, "pair": pair, "ids": tokenizer(text, pair, truncation=True, max_length=12).input_ids}
            for text, pair in [("a " * i, "b " * j) for i, j in [(2, 20), (20, 2), (9, 9), (7, 8), (8, 7)]]
            if oracle.classifies
        ],
        "loss_with_literal_specials": oracle.loss([{**examples[0], "text": "One <pad> two </s> three"}]),
        "config_changes": [],
    }
    if oracle.task != "MASKED_LM":
        expected["loss_at_length_14"] = oracle.loss([{**example, "max_length": 14} for example in examples])
    for changes in CONFIG_CHANGES.get(name, []):
        with tempfile.TemporaryDirectory() as scratch:
            loss = Oracle(patched(FIXTURES / name, changes, Path(scratch))).loss(examples)
        expected["config_changes"].append({"changes": changes, "loss": loss})
    if oracle.translates:
        expected["settings"] = [
            {"values": values, "outputs": [oracle.output(e, 3, MAX_NEW_TOKENS, **values) for e in examples[:16]]}
            for values in GENERATION_SETTINGS
        ]
        unreferenced = [{**example, "target": oracle.generate(example, 1, MAX_NEW_TOKENS)} for example in examples]
        expected["without_references"] = oracle.against_dense(unreferenced, mask_for(oracle))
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


def write_fixture(name, english, german):
    folder = FIXTURES / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if name in PRUNED:
        parent = FIXTURES / PRUNED[name]
        expected = json.loads((FIXTURES / f"answers/{parent.name}.json").read_text())
        write_pruned(folder, parent, expected["masked"]["off"])
        shutil.copy(parent.with_suffix(".tsv"), FIXTURES / f"{name}.tsv")
        write_json(FIXTURES / f"answers/{name}.json", {key: expected[key] for key in ("prefix", "max_new_tokens")})
        return
    if name in ADAPTERS:
        write_adapter(folder, *ADAPTERS[name])
    else:
        WRITERS[name](folder, english, german)
        if Oracle(folder).classifies:
            balance_classifier(folder, english)
    oracle = Oracle(folder, PREFIXES.get(name, ""), languages=LANGUAGES.get(name, ()))
    examples = make_examples(oracle, english)
    expected = describe(oracle, examples, with_scores=name in WRITERS)
    if name in WRITERS:
        expected |= describe_details(name, oracle, examples)
    write_table(FIXTURES / f"{name}.tsv", examples)
    write_json(FIXTURES / f"answers/{name}.json", expected)


def main():
    english, german = map(list, zip(*sample_rows("english-german.tsv"), strict=True))
    for name in sys.argv[1:] or [*WRITERS, *PRUNED, *ADAPTERS]:
        write_fixture(name, english, german)
    write_json(FIXTURES / "sacrebleu.json", metric_answers(german))


if __name__ == "__main__":
    main()
