"""Holds the kinds of ablation, the sweep and its statistics to Transformers and SciPy."""

import contextlib
import csv
import json
import tempfile
import unittest
from pathlib import Path

import torch
from oracle import Oracle, by_head
from scipy import stats
from test_transformers import FIXTURES, cli, lines, mask_of

FAMILIES = ("bert", "distilbert", "bart-classifier", "t5", "marian", "modernbert-mlm", "gpt2", "gemma3")


def examples_of(family, count):
    with (FIXTURES / f"{family}.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[:count]
    names = {"sentence": "text", "sentence1": "text", "sentence2": "pair"}
    return [{names.get(key, key): int(cell) if key == "label" else cell for key, cell in row.items()} for row in rows]


def prefix_of(family):
    return json.loads((FIXTURES / f"answers/{family}.json").read_text())["prefix"]


def options_of(family, count):
    data = ["--data", FIXTURES / f"{family}.tsv", "--limit", count]
    return ["--model", FIXTURES / family, "--prefix", prefix_of(family), *data]


@contextlib.contextmanager
def hooked(oracle, hook):
    """Calls hook(layer, head outputs) before each output projection."""
    handles = [
        module.register_forward_pre_hook(lambda _, inputs, layer=layer: hook(layer, inputs[0]))
        for layer, module in oracle.projections.items()
    ]
    try:
        yield
    finally:
        for handle in handles:
            handle.remove()


def head_outputs(oracle, example):
    outputs = {}
    with hooked(oracle, lambda layer, features: outputs.update({layer: features[0]})):
        oracle.logits(example)
    return outputs


def replaced(oracle, off, rows):
    """Heads in `off` take `rows`, repeated for as many positions as there are."""
    with oracle.gated(off) as gates:
        pass

    def replace(layer, features):
        kept = gates[layer].repeat_interleave(features.shape[-1] // len(gates[layer])).bool()
        return features.where(kept, rows[layer][torch.arange(features.shape[1]) % len(rows[layer])])

    return hooked(oracle, replace)


def means_of(oracle, examples):
    outputs = [head_outputs(oracle, example) for example in examples]
    return {layer: torch.cat([own[layer] for own in outputs]).mean(0, keepdim=True) for layer in oracle.projections}


def flattened(scores):
    layers = {(kind, index): layer for kind, rows in scores.items() for index, layer in enumerate(rows)}
    return by_head({key: torch.tensor(layer, dtype=torch.float64) for key, layer in layers.items()})


class Ablation(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_mean_ablation_equals_a_hook(self):
        for family in FAMILIES:
            with self.subTest(family):
                oracle, examples = Oracle(FIXTURES / family, prefix_of(family)), examples_of(family, 6)
                off = mask_of(family)
                report = cli("eval", *options_of(family, 6), "--off", off, "--ablation", "mean", "--metrics", "loss")
                with replaced(oracle, off, means_of(oracle, examples)):
                    self.assertAlmostEqual(report["metrics"]["loss"], oracle.loss(examples), delta=1e-4)
                with oracle.gated(off):
                    self.assertNotAlmostEqual(report["metrics"]["loss"], oracle.loss(examples), delta=1e-3)

    def test_two_examples_are_resampled_from_each_other(self):
        outputs = self.scratch / "outputs.txt"
        for family, beam in (*((family, 1) for family in FAMILIES), ("t5", 3)):
            with self.subTest(family, beam=beam):
                oracle, examples = Oracle(FIXTURES / family, prefix_of(family)), examples_of(family, 2)
                off = mask_of(family)
                search = ["--beam", beam, "--max-new-tokens", 16, "--outputs", outputs]
                report = cli("eval", *options_of(family, 2), "--off", off, "--ablation", "resample", *search)
                loss, predictions, expected = 0, 0, []
                for example, donor in zip(examples, reversed(examples), strict=True):
                    with replaced(oracle, off, head_outputs(oracle, donor)):
                        own, count = oracle.summed_loss(example)
                        expected.append(oracle.output(example, beam, 16, use_cache=False).replace("\n", " "))
                    loss, predictions = loss + own.item(), predictions + count
                self.assertAlmostEqual(report["metrics"]["loss"], loss / predictions, delta=1e-4)
                self.assertEqual(lines(outputs), expected)

    def test_an_export_holds_the_means_in_its_biases(self):
        for family in ("bert", "marian", "gpt2"):
            with self.subTest(family):
                folder, off, examples = self.scratch / family, mask_of(family), examples_of(family, 48)
                reference = ["--ablation", "mean", "--reference-data", FIXTURES / f"{family}.tsv"]
                cli("export", "--model", FIXTURES / family, "--off", off, "--out", folder, *reference)
                oracle = Oracle(FIXTURES / family)
                with replaced(oracle, off, means_of(oracle, examples)):
                    expected = oracle.logits(examples[0])
                torch.testing.assert_close(Oracle(folder).logits(examples[0]), expected, atol=1e-4, rtol=1e-5)

    def test_the_sweep_equals_a_loop_of_hooks(self):
        for family in ("bert", "bart-classifier", "t5", "gpt2"):
            with self.subTest(family):
                oracle, examples = Oracle(FIXTURES / family, prefix_of(family)), examples_of(family, 2)
                report = cli("heads", "--score", "ablation", "--metric", "loss,kl", *options_of(family, 2))
                divergences, baseline = flattened(report["other_metrics"][0]["scores"]), oracle.loss(examples)
                for head, change in flattened(report["scores"]).items():
                    with oracle.gated(head):
                        self.assertAlmostEqual(change, oracle.loss(examples) - baseline, delta=1e-4)
                    self.assertAlmostEqual(divergences[head], oracle.against_dense(examples, head)["kl"], delta=1e-4)

    def test_corrections_and_correlations_equal_scipys(self):
        table = self.scratch / "sweep.csv"
        report = cli("heads", "--score", "ablation", "--metric", "loss,bleu", *options_of("t5", 48), "--csv", table)
        for figures in (report, *report["other_metrics"]):
            corrected = stats.false_discovery_control(list(flattened(figures["p_values"]).values()))
            torch.testing.assert_close(list(flattened(figures["corrected_p_values"]).values()), corrected.tolist())

        comparison = cli("compare", "--x", table, "--y", f"{table}:delta_bleu")
        x, y = (list(flattened(figures["scores"]).values()) for figures in (report, *report["other_metrics"]))
        self.assertAlmostEqual(comparison["pearson"], stats.pearsonr(x, y).statistic, places=9)
        self.assertAlmostEqual(comparison["spearman"], stats.spearmanr(x, y).statistic, places=9)


if __name__ == "__main__":
    unittest.main()
