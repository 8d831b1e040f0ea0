"""Rewrites tests/fixtures/tokenizers: tiny tokenizers, variants of their files, and Transformers' answers."""

import json
import random
import shutil
import tempfile
from pathlib import Path

import transformers
from tiny_tokenizers import TOKENIZERS, train_sentencepiece

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
SETTINGS, DEFINITION = "tokenizer_config.json", "tokenizer.json"
TEXTS = [
    "",
    "  The  old\tbridge, isn't it ?\n\n12345 ",
    "Café cafe\u0301 Vie\u0323\u0302t İ \ufb01\u0301 \uff21",
    "日本 한 \U0001f600!",
    "no\u00a0a\u200bb\u00adc\u0085d\u180e \u2581e\u2e4f",
    "a <mask> b</s>c <s> [MASK] <|endoftext|>d<bos> deu_Latn __de__",
    "the Tag, tags x_tag <b> y",
]
LANGUAGES = {"m2m100": ["de", "fr"], "nllb": ["deu_Latn", "fra_Latn"]}
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


def variant(base, settings=None, definition=None, without=(), **files):
    """Each change is a JSON merge patch, in which null deletes."""
    changes = {SETTINGS: settings, DEFINITION: definition} | {f"{name}.json": patch for name, patch in files.items()}
    return {"base": base, "without": without, "changes": {name: patch for name, patch in changes.items() if patch}}


def added(content, **options):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"content": content} | flags | options


def stage(kind, **options):
    return {"type": kind} | options


def split(pattern, behavior, invert=False):
    return stage("Split", pattern=pattern, behavior=behavior, invert=invert)


def with_stages(base, normalizers=None, pretokenizers=None, **definition):
    if normalizers:
        definition["normalizer"] = stage("Sequence", normalizers=normalizers)
    if pretokenizers:
        definition["pre_tokenizer"] = stage("Sequence", pretokenizers=pretokenizers)
    return variant(base, GENERIC, definition)


def variants():
    bytes_only = stage("ByteLevel", add_prefix_space=True, trim_offsets=True, use_regex=False)
    digits = [stage("Digits", individual_digits=True), bytes_only | {"add_prefix_space": False, "use_regex": True}]
    llama2 = [stage("Prepend", prepend="▁"), stage("Replace", pattern={"String": " "}, content="▁")]
    tags = [added("Tag", single_word=True, normalized=True), added("tag", single_word=True), added("<b>", rstrip=True)]
    listed = {"added_tokens_decoder": {str(900 + index): token for index, token in enumerate(tags)}}
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(0x20, 0xE5)), *"▁Thea", "he", "▁T", "aa"]
    bytes_and_letters = [[piece, -len(piece) / 2 - 1] for piece in pieces]
    bert_frame = stage(
        "BertProcessing", cls=["<bos>", 2], sep=["<eos>", 1], single=None, pair=None, special_tokens=None
    )
    unnamed = {"tokenizer_class": None}
    result = {name: variant(name) for name in TOKENIZERS if name != "bart"}
    result |= {f"{name}, obeying tokenizer.json": variant(name, GENERIC) for name in ("roberta", "gemma3", "../bert")}
    return result | {
        "gpt2 from vocab.json and merges.txt": variant(
            "gpt2", without=[DEFINITION, SETTINGS], config={"model_type": "gpt2"}
        ),
        "gpt2 with a first space and a first token": variant(
            "gpt2", {"add_prefix_space": True, "add_bos_token": True}, without=[DEFINITION]
        ),
        "gpt2 disregarding saved stages": variant("gpt2", None, {"normalizer": stage("Lowercase")}),
        "gpt2 with old files of tokens": variant(
            "gpt2", added_tokens={"Tag": 402, "<b>": 401}, special_tokens_map={"additional_special_tokens": ["<s>"]}
        ),
        "deberta from spm.model": variant("deberta", without=[DEFINITION]),
        "deberta in lower case, split at punctuation, without a character map": variant(
            "deberta", {"do_lower_case": True, "split_by_punct": True}, {"normalizer": None}
        ),
        "gpt-neox asked for a first token": variant("gpt-neox", {"add_bos_token": True}),
        **{
            f"{family} going by tokenizer.json": variant(
                "llama", None, {"normalizer": stage("Lowercase")}, config={"model_type": family}
            )
            for family in ("mistral", "phi3", "olmo2")
        },
        "bart by its model type": variant("roberta", unnamed, config={"model_type": "bart"}),
        "roberta with no algorithm and saved padding": variant(
            "roberta",
            definition={
                "model": {"type": None},
                "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0, "direction": "Left"},
                "padding": {
                    "strategy": {"Fixed": 64},
                    "direction": "Right",
                    "pad_id": 1,
                    "pad_type_id": 0,
                    "pad_token": "<pad>",
                },
            },
        ),
        "roberta with single words": variant("roberta", listed),
        "bert, uncased, with single words": variant("../bert", listed | {"do_lower_case": True}),
        "t5": variant("../t5"),
        "t5 from spiece.model": variant("../t5", without=[DEFINITION]),
        "marian": variant("../marian"),
        "xlm-roberta from sentencepiece.bpe.model": variant("xlm-roberta", without=[DEFINITION]),
        "xlm-roberta with no algorithm": variant("xlm-roberta", GENERIC, {"model": {"type": None}}),
        "llama from tokenizer.model": variant("llama", {"add_bos_token": True}, without=[DEFINITION]),
        "llama, legacy": variant("llama", {"legacy": True, "add_eos_token": True}),
        "llama with no first space": variant("llama", {"add_prefix_space": False}),
        "llama with Llama 2's saved stages": with_stages("llama", llama2, pre_tokenizer=None),
        "llama3 under Llama 2's class": variant("llama3", {"tokenizer_class": "LlamaTokenizerFast"}),
        "qwen2 under another class": variant("qwen2", GENERIC, {"pre_tokenizer": None}, config={"model_type": "qwen2"}),
        "modernbert under another class": variant(
            "modernbert", {"tokenizer_class": "BertTokenizer"}, config={"model_type": "modernbert"}
        ),
        "m2m100 with unlisted languages": variant(
            "m2m100", {"added_tokens_decoder": None, "extra_special_tokens": None}, without=["added_tokens.json"]
        ),
        "nllb from sentencepiece.bpe.model": variant("nllb", without=[DEFINITION]),
        "nllb, legacy": variant("nllb", {"legacy_behaviour": True}),
        "stages: unigram with bytes": variant(
            "llama", GENERIC, {"model": stage("Unigram", unk_id=0, merges=None, vocab=bytes_and_letters)}
        ),
        "stages: unknown characters": variant(
            "gemma3", GENERIC, {"model": {"fuse_unk": False, "byte_fallback": False}, "post_processor": bert_frame}
        ),
        "stages: digits": with_stages("gpt2", [stage("NFKC"), stage("Lowercase")], digits),
        "stages: words": with_stages(
            "gpt2", [stage("NFKD"), stage("StripAccents")], [stage("Whitespace"), bytes_only], decoder=None
        ),
        "stages: punctuation": with_stages(
            "gpt2",
            [stage("NFD"), stage("Strip", strip_left=True, strip_right=True)],
            [stage("Punctuation", behavior="MergedWithPrevious"), split({"String": " "}, "Contiguous"), bytes_only],
        ),
        "stages: expressions": with_stages(
            "gpt2",
            [stage("Replace", pattern={"Regex": r"\d+$|^\W"}, content="#")],
            [split({"Regex": r"[\w']+|\S"}, "Removed", True), split({"Regex": "[aeo]"}, "MergedWithNext"), bytes_only],
        ),
    }


def merged(value, patch):
    if not isinstance(patch, dict):
        return patch
    result = dict(value) if isinstance(value, dict) else {}
    for key, change in patch.items():
        result[key] = merged(result.get(key), change)
        if change is None:
            del result[key]
    return result


def open_folder(folder, languages=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if languages:
        tokenizer.src_lang, tokenizer.tgt_lang = languages
    return tokenizer


def open_variant(case, folder):
    shutil.copytree(FIXTURES / "tokenizers" / case["base"], folder)
    for name in case["without"]:
        (folder / name).unlink()
    for name, patch in case["changes"].items():
        path = folder / name
        path.write_text(json.dumps(merged(json.loads(path.read_text()) if path.exists() else {}, patch)))
    return open_folder(folder, LANGUAGES.get(case["base"]))


def answer(tokenizer, question):
    """As tokenizelines.cpp gives it."""
    if isinstance(question, list):
        return tokenizer.decode(question, skip_special_tokens=True)
    text, pair = ("text_target", "text_pair_target") if question.get("is_target") else ("text", "text_pair")
    options = {text: question["text"], pair: question.get("pair")}
    encoding = tokenizer(**options, truncation="max_length" in question, max_length=question.get("max_length"))
    ids = encoding["input_ids"]
    return {"ids": ids, "segments": encoding.get("token_type_ids", [0] * len(ids)), "decoded": answer(tokenizer, ids)}


def write_tokenizers(folder):
    rows = [line.split("\t") for line in (ROOT / "resources/samples/english-german.tsv").read_text().splitlines()[1:]]
    texts = [text for row in rows for text in row]
    for name, write in TOKENIZERS.items():
        if name != "bart":
            write(folder / name, texts)
    train_sentencepiece(texts, folder / "xlm-roberta/sentencepiece.bpe.model")
    train_sentencepiece(texts, folder / "nllb/sentencepiece.bpe.model", model_type="bpe")
    definition = json.loads((folder / "gpt2" / DEFINITION).read_text())
    # Older files have each merge as one string.
    merges = definition["model"]["merges"] = [" ".join(merge) for merge in definition["model"]["merges"]]
    (folder / "gpt2" / DEFINITION).write_text(json.dumps(definition))
    (folder / "gpt2/vocab.json").write_text(json.dumps(definition["model"]["vocab"]))
    (folder / "gpt2/merges.txt").write_text("".join(line + "\n" for line in ["#version: 0.2", *merges]))
    for path in folder.glob("*/*.json"):
        write_json(path, json.loads(path.read_text()))


def write_json(path, value):
    path.write_text(json.dumps(value, separators=(",", ":"), ensure_ascii=False) + "\n")


def describe(case, tokenizer):
    generator = random.Random(1)
    pair = answer(tokenizer, {"text": "a b c d e f g h", "pair": "i j", "max_length": 9})
    encodings = [answer(tokenizer, {"text": text}) for text in TEXTS]
    random_ids = generator.choices(range(len(tokenizer)), k=24)
    return case | {
        "languages": LANGUAGES.get(case["base"], ["", ""]),
        "ids": [encoding["ids"] for encoding in encodings],
        "decoded": [encoding["decoded"] for encoding in encodings],
        "pieces": tokenizer.convert_ids_to_tokens(encodings[3]["ids"]),
        "target": answer(tokenizer, {"text": "Brücke", "is_target": True})["ids"],
        "pair": pair["ids"],
        "segments": pair["segments"],
        "random_ids": random_ids,
        "random_decoded": answer(tokenizer, random_ids),
        "mask": tokenizer.mask_token_id,
    }


def main():
    folder = FIXTURES / "tokenizers"
    shutil.rmtree(folder, ignore_errors=True)
    write_tokenizers(folder)
    with tempfile.TemporaryDirectory() as scratch:
        cases = {
            name: describe(case, open_variant(case, Path(scratch, str(index))))
            for index, (name, case) in enumerate(variants().items())
        }
    write_json(folder / "answers.json", {"texts": TEXTS, "cases": cases})


if __name__ == "__main__":
    main()
