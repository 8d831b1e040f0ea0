"""Compares headscope-cli with a live Transformers: exports of each family, and real models on public data."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import sacrebleu
import torch
import transformers
from derived_models import ADAPTERS, PRUNED
from oracle import Oracle
from tiny_models import WRITERS

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
DATA = Path(os.environ["HEADSCOPE_TEST_DATA"])
CLI = os.environ.get("HEADSCOPE_CLI", ROOT / "build/headscope-cli")
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
T5 = "google-t5/t5-small"
LANGUAGE_MODELS = {
    "google-bert/bert-base-uncased": "enc",
    "FacebookAI/roberta-base": "enc",
    "openai-community/gpt2": "dec",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "dec",
}
EXAMPLE = {"text": "The old bridge will be closed.", "label": 0}
SAMPLES = [line.split("\t") for line in (ROOT / "resources/samples/english-german.tsv").read_text().splitlines()[1:]]

transformers.logging.disable_progress_bar()


def cli(*arguments):
    return json.loads(subprocess.run([CLI, *map(str, arguments), "--json"], check=True, stdout=subprocess.PIPE).stdout)


def lines(path):
    return path.read_text().split("\n")[:-1]


def mask_of(family):
    return json.loads((FIXTURES / f"answers/{family}.json").read_text())["masked"]["off"]


class Comparison(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_export(self, model, off, original=None, masked_off=None):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        report = cli("export", "--model", model, "--off", off, "--out", folder)
        original, exported = Oracle(original or model), Oracle(folder)
        self.assertFalse(exported.loading["missing_keys"] or exported.loading["mismatched_keys"], exported.loading)
        self.assertLessEqual(set(exported.loading["unexpected_keys"]), set(original.loading["unexpected_keys"]))
        if not str(model).endswith("lora"):
            self.assertEqual(exported.model.num_parameters(), original.model.num_parameters())
        example = {**EXAMPLE, "target": [5, 6, 7, 8]}
        with original.gated(masked_off or off):
            masked = original.logits(example)
        torch.testing.assert_close(exported.logits(example), masked, atol=1e-4, rtol=0)
        self.assertGreater((masked - original.logits(example)).abs().max(), 0.01)
        self.assertLess(report["max_logit_difference"], 1e-4)

    def test_an_export_of_each_family_and_adapter_loads_with_the_masked_logits(self):
        for family in (*WRITERS, *ADAPTERS):
            with self.subTest(family):
                self.check_export(FIXTURES / family, mask_of(family))

    def test_a_checkpoint_pruned_by_transformers_4_is_exported_for_transformers_5(self):
        for pruned, parent in PRUNED.items():
            with self.subTest(pruned):
                self.check_export(FIXTURES / pruned, "", FIXTURES / parent, mask_of(parent))

    def test_old_weight_files_are_exported_as_safetensors(self):
        for family, is_zip in (("bart", False), ("bert-mlm", False), ("gpt2", True), ("t5", True)):
            with self.subTest(family):
                folder = shutil.copytree(FIXTURES / family, self.scratch / family)
                (folder / "model.safetensors").unlink()
                weights = Oracle(FIXTURES / family).model.state_dict()
                torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)
                self.check_export(folder, mask_of(family), FIXTURES / family)

    def check_real_model(self, model, examples, off, *options, **settings):
        data, outputs = self.scratch / "data.jsonl", self.scratch / "outputs.txt"
        data.write_text("".join(json.dumps(example) + "\n" for example in examples))
        oracle = Oracle(model, **settings)
        report = cli("eval", "--model", model, "--data", data, "--off", off, "--outputs", outputs, *options)
        self.assertAlmostEqual(report["baseline"]["loss"], oracle.loss(examples), delta=1e-4)
        with oracle.gated(off):
            self.assertAlmostEqual(report["metrics"]["loss"], oracle.loss(examples), delta=1e-4)
            self.assertEqual(lines(outputs), [oracle.output(example).replace("\n", " ") for example in examples])

    def test_real_language_models_agree_under_a_mask(self):
        examples = [{"text": source} for source, _ in SAMPLES[:8]]
        for model, kind in LANGUAGE_MODELS.items():
            with self.subTest(model):
                self.check_real_model(model, examples, f"{kind}.0.1,{kind}.5.*,{kind}.9.4")

    def test_flan_t5_agrees_under_a_mask(self):
        examples = [{"text": source, "target": target} for source, target in SAMPLES[:6]]
        prefix = "translate English to German: "
        off = "enc.2.*,dec.1.1,cross.6.0"
        self.check_real_model("google/flan-t5-small", examples, off, "--prefix", prefix, prefix=prefix)

    def test_loading_takes_little_more_memory_than_the_weights(self):
        def peak_bytes(model):
            # A child's peak includes its parent's at the fork, so a small process stands in between.
            probe = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL)\n"
            probe += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
            command = [CLI, "attention", "--model", model, "--text", "a", "--device", "cpu"]
            return 1024 * int(subprocess.check_output([sys.executable, "-c", probe, *command]))

        weights = 4 * Oracle(DISTILBERT).model.num_parameters()
        ratio = (peak_bytes(DISTILBERT) - peak_bytes(FIXTURES / "distilbert")) / weights
        self.assertTrue(0.9 < ratio < 1.3, ratio)

    def test_exports_of_real_models_load_with_the_masked_logits(self):
        self.check_export(DISTILBERT, "enc.0.0,enc.3.*,enc.4.11")
        self.check_export(T5, "enc.0.*,dec.2.5,cross.4.*")

    def test_a_real_translator_agrees_under_a_mask(self):
        sources, references = DATA / "wmt/newstest2014.en-fr.en", DATA / "wmt/newstest2014.en-fr.fr"
        oracle = Oracle(T5, "translate English to French: ")
        examples = [{"text": a, "target": b} for a, b in zip(lines(sources), lines(references), strict=True)][:12]
        off, outputs = "enc.4.*,dec.3.1,dec.5.6,cross.0.*,cross.3.2", self.scratch / "outputs.txt"
        arguments = ["--model", T5, "--data", sources, "--ref", references, "--prefix", oracle.prefix, "--off", off]
        for beam in (1, 3):
            metrics = cli("eval", *arguments, "--limit", len(examples), "--beam", beam, "--outputs", outputs)["metrics"]
            with oracle.gated(off):
                expected = [oracle.output(example, beam) for example in examples]
                self.assertAlmostEqual(metrics["loss"], oracle.loss(examples), places=4)
            self.assertEqual(lines(outputs), expected)
            self.assertAlmostEqual(
                metrics["bleu"], sacrebleu.corpus_bleu(expected, [[e["target"] for e in examples]]).score
            )


if __name__ == "__main__":
    unittest.main()
