"""Compares real models on each task, dense and with heads off, with the library that defines the task."""

import csv
import json
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import torch
from generate_task_fixtures import (
    ARC,
    BLIMP,
    DECODER_MASK,
    ENCODER_MASK,
    LAMBADA,
    MMLU,
    PIQA,
    POOLINGS,
    TASKS,
    Embedder,
    Harness,
    Reranker,
    Speaker,
    Tagger,
    exchange,
    read_conll,
    read_rows,
    write_rows,
)
from oracle import Oracle
from test_transformers import DATA, ROOT, cli, lines

BENCHMARKS, SAMPLES = DATA / "benchmarks", ROOT / "resources/samples"
SMOL, PYTHIA = "HuggingFaceTB/SmolLM2-135M-Instruct", "EleutherAI/pythia-70m"
MINILM, MPNET = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"
RERANKER, TAGGER = "cross-encoder/ms-marco-MiniLM-L6-v2", "dslim/bert-base-NER"
SMOL_MASK, PYTHIA_MASK, BERT_MASK = "dec.3.1,dec.12.*,dec.25.4", "dec.0.3,dec.2.1,dec.4.*", "enc.0.1,enc.3.*,enc.5.4"
FORMS = ("compatible", "compact")
QUESTION = "What is the capital of France?"


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


class TaskTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def written(self, rows):
        return write_rows(self.scratch / "data.jsonl", rows)

    def check(self, oracle, rows, model, data, off, *options, tolerance=2e-4):
        dense, masked = oracle.measure(rows, off)
        arguments = "--model", model, "--data", data, "--off", off, "--limit", len(rows), "--metrics", ",".join(masked)
        report = cli("eval", *arguments, *options)
        self.assertEqual(report["examples"], len(rows))
        self.assertTrue(masked.get("cosine", 1) < 0.999 or any(masked[name] != dense[name] for name in dense))
        for side, metrics in (("baseline", dense), ("metrics", masked)):
            for name, value in metrics.items():
                with self.subTest(side, model=model, metric=name):
                    scale = value if name == "perplexity" else 1
                    self.assertAlmostEqual(report[side][name], value, delta=tolerance * scale)

    def outputs(self, model, rows, *options):
        path = self.scratch / "outputs.txt"
        cli("eval", "--model", model, "--data", self.written(rows), "--outputs", path, *options)
        return lines(path)


class LanguageModels(TaskTest):
    @classmethod
    def setUpClass(cls):
        cls.smol, cls.pythia = Oracle(SMOL), Oracle(PYTHIA)
        cls.addClassCleanup(lambda: (delattr(cls, "smol"), delattr(cls, "pythia")))

    def check_pythia(self, harness, rows, data, *options):
        # Its logits pass 1,000, where fp32 resolves no more than 1e-4.
        self.check(harness, rows, PYTHIA, data, PYTHIA_MASK, *options, tolerance=2e-3)

    def test_arc_agrees_with_lm_eval_with_and_without_the_template(self):
        data = BENCHMARKS / "arc/arc-easy-validation.jsonl"
        rows = read_rows(data)
        self.check(Harness(self.smol, ARC), rows[:16], SMOL, data, SMOL_MASK)
        self.check(Harness(self.smol, ARC, chat=True), rows[:6], SMOL, data, SMOL_MASK, "--chat", "yes")

    def test_few_shot_arc_agrees_with_lm_eval(self):
        data = BENCHMARKS / "arc/arc-easy-validation.jsonl"
        rows = read_rows(data)
        self.check_pythia(Harness(self.pythia, ARC, rows[:3]), rows[3:19], data, "--shots", 3)

    def test_piqa_agrees_with_lm_eval(self):
        data, labels = BENCHMARKS / "piqa/valid.first300.jsonl", BENCHMARKS / "piqa/valid-labels.first300.lst"
        rows = [row | {"label": int(label)} for row, label in zip(read_rows(data), lines(labels), strict=True)]
        self.check_pythia(Harness(self.pythia, PIQA), rows[:32], data, "--ref", labels)

    def test_mmlu_by_letter_agrees_with_lm_eval(self):
        data = BENCHMARKS / "mmlu/astronomy_test.csv"
        with data.open(newline="") as file:
            rows = [{"question": a, "choices": b, "answer": "ABCD".index(c)} for a, *b, c in csv.reader(file)]
        self.check(Harness(self.smol, MMLU), rows[:12], SMOL, data, SMOL_MASK, "--task", "letters")
        self.check_pythia(Harness(self.pythia, MMLU, rows[:2]), rows[2:14], data, "--task", "letters", "--shots", 2)

    def test_blimp_agrees_with_lm_eval(self):
        for name in ("causative", "anaphor_gender_agreement"):
            data = BENCHMARKS / f"blimp/{name}.first300.jsonl"
            self.check_pythia(Harness(self.pythia, BLIMP), read_rows(data)[:32], data)

    def test_lambada_agrees_with_lm_eval(self):
        data = BENCHMARKS / "lambada/lambada_test.first300.jsonl"
        self.check_pythia(Harness(self.pythia, LAMBADA), read_rows(data)[:24], data)

    def test_conversations_and_their_replies_agree_with_transformers(self):
        data = SAMPLES / "conversations.jsonl"
        talks = [row["messages"] for row in read_rows(data)[:5]]
        self.check(Speaker(self.smol, new_tokens=10), talks, SMOL, data, SMOL_MASK, "--max-new-tokens", 10)
        data = BENCHMARKS / "chat/sharegpt.100.json"
        roles = {"human": "user", "gpt": "assistant"}
        talks = [
            [{"role": roles[turn["from"]], "content": turn["value"]} for turn in row["conversations"]]
            for row in json.loads(data.read_text())[:4]
        ]
        self.check(Speaker(self.smol), talks, SMOL, data, SMOL_MASK)

    def check_reply(self, model, speaker, text, off):
        report = cli("generate", "--model", model, "--text", text, "--off", off, "--max-new-tokens", speaker.new_tokens)
        messages = [{"role": "user", "content": text}]
        self.assertEqual(report["baseline_ids"], speaker.continuation(messages))
        with speaker.gated(off):
            self.assertEqual(report["ids"], speaker.continuation(messages))

    def test_greedy_replies_agree_with_transformers(self):
        self.check_reply(SMOL, Speaker(self.smol, new_tokens=24), "Why is the sea salty?", SMOL_MASK)
        self.check_reply(PYTHIA, Speaker(self.pythia, "", new_tokens=24), "The old bridge will be", PYTHIA_MASK)

    def test_a_larger_model_without_a_template_agrees_with_transformers(self):
        model = "HuggingFaceTB/SmolLM2-360M"
        oracle = Oracle(model)
        self.check_reply(model, Speaker(oracle, "", new_tokens=8), "The old bridge will be", SMOL_MASK)
        data = SAMPLES / "conversations.jsonl"
        self.check(Speaker(oracle, "\n"), [row["messages"] for row in read_rows(data)[:4]], model, data, SMOL_MASK)


class Encoders(TaskTest):
    def test_similarity_agrees_with_sentence_transformers(self):
        data = BENCHMARKS / "stsb/dev.open.tsv"
        for model in (MINILM, MPNET):
            self.check(Embedder(model), read_table(data)[:32], model, data, BERT_MASK)

    def test_a_long_text_is_cut_where_sentence_transformers_cuts_it(self):
        rows = [{"text": " ".join(lines(SAMPLES / "english.txt")[:40])}]
        self.check(Embedder(MINILM), rows, MINILM, self.written(rows), BERT_MASK)

    def test_rankings_agree_with_sentence_transformers(self):
        data = SAMPLES / "passages.jsonl"
        self.check(Embedder(MINILM), read_rows(data)[:24], MINILM, data, BERT_MASK)
        self.check(Reranker(RERANKER), read_rows(data)[:24], RERANKER, data, BERT_MASK)

    def test_older_and_rarer_settings_agree_with_sentence_transformers(self):
        flags = ("cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken")
        by_flags = {"word_embedding_dimension": 24, **{f"pooling_mode_{flag}": True for flag in flags}}
        reordered = {"embedding_dimension": 24, "pooling_mode": POOLINGS[::-1]}
        for model, file, settings in (
            ("bert-embedder", "1_Pooling/config.json", by_flags),
            ("bert-embedder", "1_Pooling/config.json", reordered),
            ("qwen3-embedder", "sentence_bert_config.json", {"max_seq_length": 24, "do_lower_case": True}),
        ):
            with self.subTest(settings):
                folder = shutil.copytree(TASKS / model, Path(tempfile.mkdtemp(dir=self.scratch)) / model)
                (folder / file).write_text(json.dumps(settings))
                oracle, data = Embedder(folder, "Query: "), TASKS / "similar.tsv"
                off = DECODER_MASK if model.startswith("qwen") else ENCODER_MASK
                self.check(oracle, read_table(data), folder, data, off, "--prefix", oracle.prompt)

    def test_entities_agree_with_seqeval(self):
        data, tagger = BENCHMARKS / "ner/emerging.dev.conll", Tagger(TAGGER)
        kinds = {"PER": "person", "LOC": "location", "ORG": "corporation", "MISC": "product"}
        tagger.names = [tag[:2] + kinds.get(tag[2:], "") for tag in tagger.names]
        self.check(tagger, read_conll(data)[:48], TAGGER, data, BERT_MASK, "--labels", ",".join(tagger.names))

    def test_a_real_deberta_agrees_with_transformers(self):
        model, pairs = "cross-encoder/nli-deberta-v3-xsmall", read_table(SAMPLES / "similar-sentences.tsv")[:16]
        rows = [{"text": row["sentence1"], "pair": row["sentence2"], "label": at % 3} for at, row in enumerate(pairs)]
        oracle, outputs = Oracle(model), self.scratch / "outputs.txt"
        data = "--data", self.written(rows), "--pair-column", "pair"
        report = cli("eval", "--model", model, *data, "--off", BERT_MASK, "--outputs", outputs)
        self.assertAlmostEqual(report["baseline"]["loss"], oracle.loss(rows), delta=2e-4)
        with oracle.gated(BERT_MASK):
            self.assertAlmostEqual(report["metrics"]["loss"], oracle.loss(rows), delta=2e-4)
            self.assertEqual(lines(outputs), [oracle.output(row) for row in rows])


class KnownValues(TaskTest):
    """Figures once taken from Transformers 5.27 in fp32. They would show a change in a library, too."""

    def report(self, model, row, *options):
        return cli("eval", "--model", model, "--data", self.written([row]), *options)

    def test_choices_and_a_minimal_pair(self):
        row = {"question": "What do bees make?", "choices": ["milk", "honey", "wax and honey", "paper"], "answer": "C"}
        metrics = self.report(SMOL, row, "--metrics", "accuracy,accuracy_norm,loss")["metrics"]
        loss = -torch.tensor([-15.8918, -8.7876, -14.8441, -15.6306]).log_softmax(0)[2].item()
        self.assertEqual((metrics["accuracy"], metrics["accuracy_norm"]), (0, 100))
        self.assertAlmostEqual(metrics["loss"], loss, delta=2e-3)
        row = {"sentence_good": "The cats sleep.", "sentence_bad": "The cats sleeps."}
        self.assertAlmostEqual(self.report(SMOL, row)["metrics"]["logit_difference"], 35.6593 - 30.4622, delta=2e-3)

    def test_a_reply_and_its_loss(self):
        report = cli("generate", "--model", SMOL, "--text", QUESTION, "--off", "dec.0.*", "--max-new-tokens", 12)
        self.assertEqual((report["prompt_tokens"], report["baseline_output"]), (37, "The capital of France is Paris."))
        self.assertIn(QUESTION, report["output"])
        report = self.report(SMOL, {"messages": exchange(QUESTION, "It is Paris.")})
        self.assertAlmostEqual(report["metrics"]["loss"], 3.7769, delta=2e-3)

    def test_the_loss_of_a_text(self):
        report = self.report(PYTHIA, {"text": "The quick brown fox jumps over the lazy dog."}, "--off", "dec.2.1")
        self.assertAlmostEqual(report["baseline"]["loss"], 4.1853, delta=2e-3)
        self.assertAlmostEqual(report["metrics"]["loss"], 4.2927, delta=2e-3)

    def test_a_cosine_and_a_relevance(self):
        pair = {"sentence1": "A man is playing a guitar.", "sentence2": "Someone plays an instrument."}
        self.assertAlmostEqual(float(*self.outputs(MINILM, [pair])), 0.6674, delta=1.5e-4)
        self.assertAlmostEqual(float(*self.outputs(MINILM, [pair], "--off", "enc.5.*")), 0.7581, delta=1.5e-4)
        pair = {"sentence1": QUESTION, "sentence2": "Paris is the capital of France."}
        self.assertAlmostEqual(float(*self.outputs(RERANKER, [pair])), 8.5007, delta=2e-3)

    def test_tags(self):
        tagged = self.outputs(TAGGER, [{"tokens": ["Angela", "Merkel", "visited", "Siemens", "in", "New", "York"]}])
        self.assertEqual(tagged, ["Angela/B-PER Merkel/I-PER visited Siemens/B-ORG in New/B-LOC York/I-LOC"])


class Exports(TaskTest):
    def run_readme(self, folder):
        """What the model card's Python leaves behind, with the folder's own load_pruned.py."""
        code = "".join(re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL))
        names, installed = {}, sys.modules.pop("load_pruned", None)
        try:
            with mock.patch.object(sys, "path", list(sys.path)):
                exec(code.replace("path/to/this/folder", str(folder)), names)
        finally:
            sys.modules.pop("load_pruned", None)
            sys.modules.update({"load_pruned": installed} if installed else {})
        return names

    def loaded(self, kind, source, folder, form):
        """An oracle on the export, which has been loaded as its card says."""
        names, oracle = self.run_readme(folder), kind(folder if form == "compatible" else source)
        if kind is Embedder:
            oracle.library = names["embedder"].float()
        elif kind is Reranker:
            oracle.library[0].model = names["model"].float()
        else:
            oracle.model, oracle.tokenizer = names["model"].float(), names["tokenizer"]
        return oracle

    @torch.no_grad()
    def check_masked(self, kind, source, rows, off):
        original = kind(source)
        with original.gated(off):
            expected = original.metrics(rows)[1]
        for form in FORMS:
            with self.subTest(form, model=source):
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                cli("export", "--model", source, "--off", off, "--format", form, "--out", folder)
                found = self.loaded(kind, source, folder, form).metrics(rows)[1]
                torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)

    @torch.no_grad()
    def check_refitted(self, kind, source, rows):
        calibration, rows = write_rows(self.scratch / "calibration.jsonl", rows[::2]), rows[1::2]
        data, metric = self.written(rows), "loss" if kind is Tagger else "pearson"
        dense = kind(source).metrics(rows)[0][metric]
        for form in FORMS:
            with self.subTest(form, model=source, refitted=True):
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                pruning = "--method", "refit", "--remove", "25%", "--step", "25%", "--format", form, "--out", folder
                measuring = "--data", calibration, "--eval-data", data, "--metrics", metric
                report = cli("prune", "--model", source, *measuring, *pruning)
                reloaded = cli("eval", "--model", folder, "--data", data, "--metrics", metric)
                found = self.loaded(kind, source, folder, form).metrics(rows)[0][metric]
                self.assertAlmostEqual(report["metrics"][metric], found, delta=1e-4)
                self.assertAlmostEqual(reloaded["metrics"][metric], found, delta=1e-4)
                self.assertNotAlmostEqual(found, dense, delta=2e-4)

    def test_exports_of_tiny_models_agree_in_their_libraries(self):
        pairs, sentences = read_table(TASKS / "similar.tsv")[:24], read_conll(TASKS / "tags.conll")[:24]
        for kind, families, rows in (
            (Embedder, ("bert", "mpnet", "qwen3"), pairs),
            (Reranker, ("bert", "deberta"), pairs),
            (Tagger, ("bert", "roberta"), sentences),
        ):
            for family in families:
                off = DECODER_MASK if family == "qwen3" else ENCODER_MASK
                self.check_masked(kind, TASKS / f"{family}-{kind.__name__.lower()}", rows, off)
                self.check_refitted(kind, TASKS / f"{family}-{kind.__name__.lower()}", rows)

    def test_exports_of_real_models_agree_in_their_libraries(self):
        pairs = read_table(SAMPLES / "similar-sentences.tsv")[:16]
        for kind, model in ((Embedder, MINILM), (Reranker, RERANKER)):
            self.check_masked(kind, model, pairs, BERT_MASK)
            self.check_refitted(kind, model, pairs)
        self.check_masked(Tagger, TAGGER, read_conll(SAMPLES / "entities.conll")[:4], BERT_MASK)


if __name__ == "__main__":
    unittest.main()
