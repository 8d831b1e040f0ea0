"""Compares headscope-cli with a live Transformers: exports of each family, and real models on public data."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import sacrebleu
import torch
import transformers
from oracle import Oracle

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
DATA = ROOT.parent / "shared/data"
CLI = os.environ.get("HEADSCOPE_CLI", ROOT / "build/headscope-cli")
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
T5 = "google-t5/t5-small"
EXAMPLE = {"text": "The old bridge will be closed.", "target": "Die alte Brücke wird gesperrt.", "label": 0}

transformers.logging.disable_progress_bar()
needs_data = unittest.skipUnless(DATA.is_dir(), "the public test sets are not in ../shared/data")


def cli(*arguments):
    return json.loads(subprocess.run([CLI, *map(str, arguments), "--json"], check=True, stdout=subprocess.PIPE).stdout)


def lines(path):
    return path.read_text().split("\n")[:-1]


class Comparison(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_export(self, model, off):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        report = cli("export", "--model", model, "--off", off, "--out", folder)
        original, exported = Oracle(model), Oracle(folder)
        self.assertFalse(any(exported.loading.values()), exported.loading)
        self.assertEqual(exported.model.num_parameters(), original.model.num_parameters())
        with original.gated(off):
            masked = original.logits(EXAMPLE)
        torch.testing.assert_close(exported.logits(EXAMPLE), masked, atol=1e-4, rtol=0)
        self.assertGreater((masked - original.logits(EXAMPLE)).abs().max(), 0.01)
        self.assertLess(report["max_logit_difference"], 1e-4)

    def test_an_export_of_each_family_loads_with_the_masked_logits(self):
        for family in ("bert", "distilbert", "t5", "t5-gated", "marian"):
            with self.subTest(family):
                self.check_export(
                    FIXTURES / family, json.loads((FIXTURES / f"{family}.json").read_text())["masked"]["off"]
                )

    @needs_data
    def test_exports_of_real_models_load_with_the_masked_logits(self):
        self.check_export(DISTILBERT, "enc.0.0,enc.3.*,enc.4.11")
        self.check_export(T5, "enc.0.*,dec.2.5,cross.4.*")

    @needs_data
    def test_real_tokenizers_agree_on_untidy_text(self):
        untidy = lines(DATA / "rocs-mt/RoCS-MT.src.raw-manseg.en")
        untidy += lines(DATA / "wild/tatoeba_kor.txt")[:100] + lines(DATA / "wmt/newstest2014.en-fr.fr")[:300]
        for model in (DISTILBERT, T5):
            tokenizer = transformers.AutoTokenizer.from_pretrained(model)
            # Both tokenizers split at spaces first, so many lines can share one call.
            for first in range(0, len(untidy), 600):
                text = "Text: " + " ".join(untidy[first : first + 600])
                self.assertEqual(cli("tokenize", "--model", model, "--text", text)["ids"], tokenizer(text).input_ids)

    @needs_data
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
