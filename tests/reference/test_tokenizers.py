"""Compares the tokenizers with a live Transformers, line by line: on whole public files and on random awkward text."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unicodedata
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import huggingface_hub
import sentencepiece
import transformers
from generate_tokenizer_fixtures import FIXTURES, LANGUAGES, ROOT, TEXTS, answer, open_folder, open_variant, variants

DATA = Path(os.environ["HEADSCOPE_TEST_DATA"])
PROGRAM = Path(os.environ.get("HEADSCOPE_CLI", ROOT / "build/headscope-cli")).with_name("headscope-tokenize-lines")
REAL = [
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/xlm-roberta-base",
    "google-bert/bert-base-uncased",
    "google/flan-t5-small",
    "EleutherAI/pythia-70m",
    "sentence-transformers/all-mpnet-base-v2",
    "cross-encoder/nli-deberta-v3-xsmall",
]
TINY = ["llama", "llama3", "qwen2", "gemma3", "modernbert", "m2m100", "nllb", "../marian"]
FILES = [
    "rocs-mt/RoCS-MT.src.raw-manseg.en",
    "wild/tatoeba_kor.txt",
    "wild/omegat_en-ja_level1.tmx",
    "wmt/newstest2014.en-fr.fr",
    "wmt/newstest2014.en-de.de",
    "wikitext2/wiki.test.raw",
]
FRAGMENTS = [
    *filter(None, " ".join(TEXTS).split(" ")),
    *"    \t\n\r\x00\x1c\u0085\u00a0\u180e\u200b\u200d\u2028\u3000\ufeff\ufffd\u2581\u0301\u0323\u3099",
    *"aeAE.,!'_-17²½ßſΣǅ\u212b\u1112\u1161\u11ab\uff76\uff9e\u0e33\u0915\u094d\U0001f1e9\U0001f3fd\u2764\ufe0f",
    *["'s", "'LL", " n't", "##", "<0x41>", ">>deu<<", "<unk>", "<pad>", "<extra_id_1>", "[SEP]", "<|im_end|>"],
]

transformers.logging.set_verbosity_error()


def awkward_questions(tokenizer, count):
    generator = random.Random(4)

    def text():
        return "".join(generator.choices(FRAGMENTS, k=generator.randint(1, 12)))

    questions = [{"text": "a" + "日" * 1000 + gap + "本" * 1000 + "b"} for gap in ("", " ", "e", " " * 2000)]
    for _ in range(count):
        questions += [{"text": text()}, {"text": text(), "is_target": True}, {"text": text(), "pair": text()}]
        questions.append(generator.choices(range(len(tokenizer)), k=generator.randint(1, 8)))
        questions.append({"text": text(), "max_length": generator.randint(5, 12)})
        if tokenizer.is_fast:
            questions.append({"text": text(), "pair": text(), "max_length": generator.randint(6, 20)})
    return questions


def tokenizer_folder(model):
    names = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
    return huggingface_hub.snapshot_download(model, allow_patterns=names)


def our_answers(folder, questions, languages):
    lines = "".join(json.dumps(question) + "\n" for question in questions).encode()
    output = subprocess.run([PROGRAM, folder, *languages], input=lines, check=True, stdout=subprocess.PIPE).stdout
    return map(json.loads, output.splitlines())


class Tokenizers(unittest.TestCase):
    def check(self, tokenizer, folder, questions, languages=(), lines=()):
        """`lines` are only encoded, in one batch, while our program runs alongside."""
        with ThreadPoolExecutor() as pool:
            ours = pool.submit(our_answers, folder, [*lines, *questions], languages)
            theirs = tokenizer(lines, return_attention_mask=False)["input_ids"] if lines else []
            theirs += [answer(tokenizer, question) for question in questions]
        triples = zip([*lines, *questions], ours.result(), theirs, strict=True)
        wrong = [triple for triple in triples if triple[1] != triple[2]]
        self.assertFalse(wrong[:1], f"{len(wrong)} of {len(theirs)} differ: (question, ours, Transformers')")

    def test_whole_files_and_awkward_text_get_transformers_ids(self):
        lines = [line for name in FILES for line in (DATA / name).read_bytes().decode().split("\n")[:-1]]
        print(len(lines), "lines for each tokenizer", file=sys.stderr)
        for name in REAL + TINY:
            with self.subTest(name):
                folder = tokenizer_folder(name) if name in REAL else FIXTURES / "tokenizers" / name
                languages = LANGUAGES.get(name, ())
                tokenizer = open_folder(folder, languages)
                questions = [{"text": line} for line in lines[::50]] + awkward_questions(tokenizer, 200)
                self.check(tokenizer, folder, questions, languages, lines)

    def test_marian_breaks_ties_as_transformers_does(self):
        """T5's pieces stand in for a published Marian's, since the tiny model's have no ties."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "marian")
        shutil.copytree(FIXTURES / "marian", folder)
        shutil.copyfile(huggingface_hub.hf_hub_download("google-t5/t5-small", "spiece.model"), folder / "source.spm")
        model = sentencepiece.SentencePieceProcessor(model_file=str(folder / "source.spm"))
        vocabulary = json.loads((folder / "vocab.json").read_text())
        for piece in model.id_to_piece(list(range(len(model)))):
            vocabulary.setdefault(piece, len(vocabulary))
        (folder / "vocab.json").write_text(json.dumps(vocabulary))
        lines = [word + letter * count for word in ("Well", "It is no") for letter in ".o!-a0" for count in range(30)]
        lines += (DATA / FILES[0]).read_text().splitlines() + [" ".join(lines * 12)]
        self.check(open_folder(folder), folder, [], lines=lines)

    def test_bert_cleans_and_splits_each_character_as_transformers_does(self):
        """Every character that Python knows."""
        characters = [chr(point) for point in range(0x30000) if unicodedata.category(chr(point)) not in ("Cs", "Cn")]
        lines = [" ".join(f"a{c}a" for c in characters[start : start + 64]) for start in range(0, len(characters), 64)]
        folder = FIXTURES / "distilbert"
        self.check(open_folder(folder), folder, [], lines=lines)

    def test_each_layout_of_files_gets_transformers_ids_on_awkward_text(self):
        for name, case in variants().items():
            with self.subTest(name), tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, "tokenizer")
                tokenizer = open_variant(case, folder)
                self.check(tokenizer, folder, awkward_questions(tokenizer, 150), LANGUAGES.get(case["base"], ()))


if __name__ == "__main__":
    unittest.main()
