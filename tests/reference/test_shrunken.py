"""Loads shrunken exports in the runtimes that they are for, and compares each with the compact one in Transformers."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
import unittest
import urllib.request
from contextlib import contextmanager
from unittest import mock

import ctranslate2
import numpy
import onnx
import onnxruntime
import torch
import transformers
from compact import TEXTS, ExportTest, logits_of, oracle_of, padded_batch, settings_of
from load_pruned import load_pruned
from oracle import AUTO_CLASSES
from sentence_transformers import SentenceTransformer
from test_transformers import DATA, DISTILBERT, FIXTURES, T5, cli
from tiny_models import WRITERS

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASKS = FIXTURES / "tasks"
SHAPES = {
    "uneven": ["--speedup", 1.6],
    "stock": ["--speedup", 1.4, "--shapes", "stock"],
    "fewer layers": ["--speedup", 1.1, "--parts", "layers"],
}


def options_of(family, data=None):
    settings = settings_of(family)
    languages = zip(("--source-lang", "--target-lang"), settings.get("languages", ()), strict=False)
    return [
        "--data",
        data or FIXTURES / f"{family}.tsv",
        "--prefix",
        settings["prefix"],
        *(word for pair in languages for word in pair),
    ]


class ShrunkenTest(ExportTest):
    def shrink(self, model, *options):
        """Returns the study."""
        study = self.new_folder() / "a.headscope"
        repeatable = "--speed-by", "operations", "--batch", 1, "--threads", 1
        cli("prune", "--model", model, *options, *repeatable, "--study", study)
        return study

    def shrink_fixture(self, family, *options):
        return self.shrink(FIXTURES / family, *options_of(family), "--metrics", "loss", *options)

    def write(self, study, kind, *options):
        folder = self.new_folder()
        cli("export", "--study", study, "--out", folder, "--format", kind, *options, "--threads", 1)
        return folder

    def convert(self, model, kind, *options):
        folder = self.new_folder()
        cli("export", "--model", model, "--out", folder, "--format", kind, *options)
        return folder


class InTransformers(ShrunkenTest):
    def assert_computes_as_headscope(self, model, folder, family):
        """On the loss of one example, which Headscope computes from the same files."""
        oracle = oracle_of(family)
        data = self.new_folder() / "one.jsonl"
        answer = {"label": 1} if oracle.classifies else {"target": "Die alte Stadt."} if oracle.translates else {}
        row = {"text": TEXTS[0]} | answer
        data.write_text(json.dumps(row))
        ours = cli("eval", "--model", folder, *options_of(family, data), "--metrics", "loss")
        with mock.patch.object(oracle, "model", model):
            theirs = oracle.loss([row])
        self.assertAlmostEqual(ours["metrics"]["loss"], theirs, delta=1e-4)

    @torch.no_grad()
    def test_each_family_loads_as_compact_and_as_stock(self):
        for family in WRITERS:
            oracle = oracle_of(family)
            for shape, options in SHAPES.items():
                if "layers" in options and getattr(oracle.config, "scale_attn_by_inverse_layer_idx", False):
                    continue
                with self.subTest(family, shape=shape):
                    study = self.shrink_fixture(family, *options)
                    compact = self.write(study, "compact", "--keep-type")
                    loader, batch = AUTO_CLASSES[oracle.task], padded_batch(oracle)
                    model = loader.from_pretrained(
                        compact, trust_remote_code=True, dtype=torch.float32, attn_implementation="eager"
                    )
                    self.assertIs(type(model), type(oracle.model))
                    self.assertLess(model.num_parameters(), oracle.model.num_parameters())
                    self.assert_computes_as_headscope(model, compact, family)
                    if model.can_generate():
                        search = {"max_new_tokens": 8, "do_sample": False}
                        self.assertEqual(
                            model.generate(**batch, **search).tolist(),
                            model.generate(**batch, **search, use_cache=False).tolist(),
                        )
                    if shape == "uneven":
                        continue
                    folder = self.write(study, "stock")
                    stock, report = loader.from_pretrained(
                        folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
                    )
                    self.assertEqual(report["missing_keys"], oracle.loading["missing_keys"])
                    self.assertEqual(list(folder.glob("*.py")), [])
                    self.assert_close(logits_of(stock, batch), logits_of(model, batch))
                    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **oracle.languages)
                    self.assertEqual(tokenizer(TEXTS).input_ids, oracle.tokenizer(TEXTS).input_ids)

    def test_a_translator_with_fewer_encoder_than_decoder_layers_generates(self):
        for family, speed_up in (("t5", 1.3), ("marian", 1.05), ("bart", 1.05), ("m2m100", 1.05)):
            study = self.shrink_fixture(family, "--speedup", speed_up, "--parts", "layers", "--kinds", "enc")
            batch, search = padded_batch(oracle_of(family)), {"max_new_tokens": 8, "do_sample": False}
            for kind in ("stock", "compact"):
                with self.subTest(family, kind=kind):
                    folder = self.write(study, kind)
                    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, trust_remote_code=True)
                    self.assertEqual(model.config.num_hidden_layers, 1)
                    self.assertEqual(
                        model.generate(**batch, **search).tolist(),
                        model.generate(**batch, **search, use_cache=False).tolist(),
                    )

    @torch.no_grad()
    def test_a_model_loaded_with_trust_saves_a_folder_that_loads_again(self):
        compact, again = self.write(self.shrink_fixture("bert", *SHAPES["uneven"]), "compact"), self.new_folder()
        loader, batch = transformers.AutoModelForSequenceClassification, padded_batch(oracle_of("bert"))
        with self.assertRaises(RuntimeError):
            loader.from_pretrained(compact)
        model = loader.from_pretrained(compact, trust_remote_code=True)
        model.save_pretrained(again)
        self.assert_close(
            logits_of(loader.from_pretrained(again, trust_remote_code=True), batch), logits_of(model, batch)
        )
        self.assertEqual(
            len(transformers.pipeline("text-classification", str(compact), trust_remote_code=True)(TEXTS)), 3
        )

    def test_a_real_llama_with_fewer_heads_reads_and_computes_the_same_as_a_mistral(self):
        stock = self.convert(SMOLLM, "stock", "--off", "dec.*.3,dec.*.4,dec.*.5")
        compact = self.convert(SMOLLM, "compact", "--off", "dec.*.3,dec.*.4,dec.*.5")
        texts = (DATA / "wikitext2/wiki.test.raw").read_text().splitlines()[:300]
        tokenizer = transformers.AutoTokenizer.from_pretrained(stock)
        self.assertEqual(
            tokenizer(texts).input_ids, transformers.AutoTokenizer.from_pretrained(SMOLLM)(texts).input_ids
        )
        model = transformers.AutoModelForCausalLM.from_pretrained(stock, dtype=torch.float32)
        batch = tokenizer(texts[1], return_tensors="pt")
        with torch.no_grad():
            self.assert_close(model(**batch).logits, load_pruned(compact, dtype=torch.float32)(**batch).logits)


class InOnnxRuntime(ShrunkenTest):
    def outputs(self, folder, texts, name, side="right"):
        onnx.checker.check_model(folder / "model.onnx", full_check=True)
        session = onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
        batch = self.batch(folder, texts, side)
        return torch.from_numpy(
            session.run([name], {item.name: batch[item.name].numpy() for item in session.get_inputs()})[0]
        )

    def batch(self, folder, texts, side="right"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side=side)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer(texts, padding=True, return_token_type_ids=True, return_tensors="pt")

    @torch.no_grad()
    def check_logits(self, source, data, *options):
        study = self.shrink(source, "--data", data, *options, "--speedup", 1.6)
        model, folder = (
            load_pruned(self.write(study, "compact"), dtype=torch.float32, attn_implementation="eager"),
            self.write(study, "onnx"),
        )
        texts = [*TEXTS, " ".join(TEXTS * 2)]
        # Padding changes nothing, so each row is that of its text alone.
        for text, row in zip(texts, self.outputs(folder, texts, "logits"), strict=True):
            batch = self.batch(folder, [text])
            (alone,) = model(input_ids=batch.input_ids, attention_mask=batch.attention_mask).logits
            self.assert_close(row[: len(alone)], alone)

    def test_classifiers_of_each_family_have_the_same_logits(self):
        for family in (
            "bert",
            "distilbert",
            "roberta-lora",
            "xlm-roberta",
            "modernbert",
            "deberta",
            "electra",
            "bart-classifier",
            "llama-classifier",
            "qwen3-lora",
        ):
            with self.subTest(family):
                self.check_logits(FIXTURES / family, FIXTURES / f"{family}.tsv", "--no-labels")
        for family in ("gpt2", "gpt-neox", "qwen2", "mistral", "gemma2", "gemma3", "olmo2"):
            with self.subTest(family):
                torch.manual_seed(0)
                source = self.new_folder()
                AUTO_CLASSES["SEQ_CLS"].from_pretrained(FIXTURES / family, dtype=torch.float32).save_pretrained(source)
                oracle_of(family).tokenizer.save_pretrained(source)
                self.check_logits(source, FIXTURES / "distilbert.tsv", "--no-labels")

    def test_taggers_and_rerankers_have_the_same_logits(self):
        for name in ("bert-tagger", "roberta-tagger", "bert-reranker", "deberta-reranker"):
            data = (TASKS / "tags.conll", "--no-labels") if "tagger" in name else (TASKS / "rankings.jsonl",)
            with self.subTest(name):
                self.check_logits(TASKS / name, *data)

    def test_embedders_give_the_embeddings_of_sentence_transformers(self):
        for source in (*TASKS.glob("*-embedder"), "sentence-transformers/all-MiniLM-L6-v2"):
            with self.subTest(source):
                study = self.shrink(source, "--data", TASKS / "similar.tsv", "--speedup", 1.3)
                embedder = SentenceTransformer(
                    str(self.write(study, "compact")), trust_remote_code=True, model_kwargs={"dtype": torch.float32}
                )
                folder = self.write(study, "onnx")
                texts = [text.lower() for text in TEXTS]
                for side in ("right", "left"):
                    found = self.outputs(folder, texts, "sentence_embedding", side)
                    self.assert_close(found, embedder.encode(texts, prompt="", convert_to_tensor=True))

    def test_int8_gives_the_accuracy_on_its_card_whatever_the_batch(self):
        data, folder = DATA / "sst2/dev.tsv", self.new_folder()
        options = "--off", "enc.0.1", "--format", "onnx", "--int8", "--data", data, "--limit", 200
        report = cli("export", "--model", DISTILBERT, *options, "--out", folder)
        texts, labels = zip(*(line.split("\t") for line in data.read_text().splitlines()[1:201]), strict=True)
        logits = self.outputs(folder, list(texts), "logits")
        accuracy = 100 * numpy.mean(logits.argmax(1).numpy() == numpy.array(labels, dtype=int))
        self.assertAlmostEqual(accuracy, report["metrics"]["accuracy"], delta=0.51)
        torch.testing.assert_close(self.outputs(folder, list(texts[:3]), "logits"), logits[:3], atol=0.05, rtol=0)


class InCTranslate2(ShrunkenTest):
    def converted(self, folder):
        return ctranslate2.converters.TransformersConverter(str(folder)).convert(str(self.new_folder() / "ct2"))

    def test_a_stock_t5_translates_alike(self):
        prefix, news = "translate English to German: ", DATA / "wmt/newstest2014.en-de"
        data = ["--data", f"{news}.en", "--ref", f"{news}.de", "--prefix", prefix, "--limit", 60, "--metrics", "loss"]
        texts = [prefix + line for line in (DATA / "wmt/newstest2013.en-de.en").read_text().splitlines()[:10]]
        for budget in (["--speedup", 1.1, "--parts", "heads"], ["--speedup", 1.25, "--parts", "units,layers"]):
            with self.subTest(budget):
                folder = self.write(self.shrink(T5, *data, *budget, "--shapes", "stock"), "stock")
                tokenizer, model = (
                    transformers.AutoTokenizer.from_pretrained(folder),
                    transformers.AutoModelForSeq2SeqLM.from_pretrained(folder),
                )
                wanted = model.generate(**tokenizer(texts, padding=True, return_tensors="pt"), max_new_tokens=60)
                sources = [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(texts).input_ids]
                found = ctranslate2.Translator(self.converted(folder)).translate_batch(
                    sources, beam_size=1, max_decoding_length=60
                )
                self.assertEqual(
                    [tokenizer.decode(tokenizer.convert_tokens_to_ids(result.hypotheses[0])) for result in found],
                    tokenizer.batch_decode(wanted, skip_special_tokens=True),
                )

    @torch.no_grad()
    def test_a_stock_llama_with_fewer_heads_has_the_same_logits(self):
        folder = self.convert(SMOLLM, "stock", "--off", "dec.*.3,dec.*.4,dec.*.5")
        ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS[:1], return_tensors="pt").input_ids
        wanted = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)(ids).logits
        found = ctranslate2.Generator(self.converted(folder), compute_type="float32").forward_batch(ids.tolist())
        torch.testing.assert_close(torch.tensor(numpy.array(found)), wanted, atol=2e-3, rtol=0)


@contextmanager
def llama_server(model):
    """Yields a function that posts to a server of our own, on the loopback."""
    folder = os.environ.get("HEADSCOPE_LLAMA_CPP")
    program = shutil.which("llama-server", path=f"{folder}/bin{os.pathsep}{folder}" if folder else None)
    if not program:
        raise unittest.SkipTest("llama-server is neither on the PATH nor in HEADSCOPE_LLAMA_CPP")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    exact = "--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"
    small = "--ctx-size", "512", "--parallel", "1"
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--jinja", *exact, *small]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(path, **fields):
        with opener.open(f"http://127.0.0.1:{port}/{path}", json.dumps(fields).encode()) as answer:
            return json.loads(answer.read().decode(errors="replace"))

    with (model.parent / "log").open("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while True:
                if server.poll() is not None:
                    raise AssertionError((model.parent / "log").read_text(errors="replace")[-2000:])
                try:
                    post("tokenize", content="")
                    break
                except OSError:
                    time.sleep(0.1)
            yield post
        finally:
            server.kill()


class InLlamaCpp(ShrunkenTest):
    def wide_copy(self, family):
        """In fp32, and without the window that llama.cpp lacks."""
        folder = self.new_folder()
        model = transformers.AutoModelForCausalLM.from_pretrained(FIXTURES / family, dtype=torch.float32)
        model.config.sliding_window = None
        if family == "qwen2":
            model.config.use_sliding_window, model.config.layer_types = False, ["full_attention"] * 3
        model.save_pretrained(folder)
        oracle_of(family).tokenizer.save_pretrained(folder)
        return folder

    @torch.no_grad()
    def check(self, gguf, compact, texts, tolerance):
        tokenizer, model = (
            transformers.AutoTokenizer.from_pretrained(compact),
            load_pruned(compact, dtype=torch.float32),
        )
        with llama_server(gguf / "model.gguf") as post:
            for text in texts:
                self.assertEqual(
                    post("tokenize", content=text, add_special=True)["tokens"], tokenizer(text).input_ids, text
                )
            ids = tokenizer(" ".join(TEXTS)).input_ids
            wanted = model(torch.tensor([ids])).logits[0, -1].log_softmax(0)
            # The server reports nothing for a token that is part of a character.
            bias = [[tokenizer(TEXTS[0], add_special_tokens=False).input_ids[-1], 100]]
            answer = post("completion", prompt=ids, n_predict=1, n_probs=20, temperature=0, logit_bias=bias)
            found = answer["completion_probabilities"][0]["top_logprobs"]
            self.assertEqual(len(found), 20)
            for token in found:
                self.assertAlmostEqual(token["logprob"], wanted[token["id"]].item(), delta=tolerance)
            if tokenizer.chat_template:
                messages = [{"role": "user", "content": TEXTS[0]}]
                rendered = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
                self.assertEqual(post("apply-template", messages=messages)["prompt"], rendered)

    def test_each_family_in_even_and_uneven_shapes(self):
        texts = [*TEXTS, "In 2024, café prices rose 12.5%.\n\nIt's  odd"]
        for family in ("llama", "mistral", "qwen2", "qwen3"):
            source = self.wide_copy(family)
            # Whole; without a group everywhere; without the first and the last attention; with part of a group.
            for off in ("", "dec.*.0,dec.*.1", "dec.0.*,dec.2.*", "dec.1.0"):
                with self.subTest(family, off=off):
                    self.check(*(self.convert(source, kind, "--off", off) for kind in ("gguf", "compact")), texts, 1e-3)
            for shape in ("uneven", "fewer layers"):
                with self.subTest(family, shape=shape):
                    study = self.shrink(source, *options_of(family), *SHAPES[shape])
                    self.check(self.write(study, "gguf"), self.write(study, "compact"), texts, 1e-3)

    def test_a_real_chat_model_runs_and_can_be_quantised(self):
        wikitext = DATA / "wikitext2/wiki.test.raw"
        study = self.shrink(SMOLLM, "--data", wikitext, "--limit", 24, "--speedup", 1.1, "--shapes", "gguf")
        gguf = self.write(study, "gguf")
        texts = [line for line in wikitext.read_text().splitlines()[:300] if not re.search(r"\d", line)]
        self.check(gguf, self.write(study, "compact", "--keep-type"), texts, 0.15)
        quantise = shutil.which(
            "llama-quantize", path=f"{os.environ.get('HEADSCOPE_LLAMA_CPP')}/bin{os.pathsep}{os.defpath}"
        )
        subprocess.run([quantise, gguf / "model.gguf", gguf / "q8.gguf", "Q8_0"], check=True, capture_output=True)
        self.assertLess((gguf / "q8.gguf").stat().st_size, 0.55 * (gguf / "model.gguf").stat().st_size)


if __name__ == "__main__":
    unittest.main()
