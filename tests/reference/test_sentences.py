"""Compares the rows of `headscope-cli sentences` with Transformers, sacreBLEU and scikit-learn."""

import unittest

import sacrebleu
import sklearn.metrics
from oracle import Oracle
from test_transformers import FIXTURES, cli, mask_of


def sentences(family, *options):
    data = FIXTURES / f"{family}.tsv"
    return cli("sentences", "--model", FIXTURES / family, "--data", data, "--off", mask_of(family), *options)


def sides(family):
    """Yields the oracle as it is before the mask, and after."""
    oracle = Oracle(FIXTURES / family)
    for side, off in (("before", ""), ("after", mask_of(family))):
        with oracle.gated(off):
            yield side, oracle


class Sentences(unittest.TestCase):
    def test_class_figures_are_scikit_learns(self):
        for family in ("bert", "distilbert", "llama-classifier"):
            report = sentences(family)
            rows, classes = report["sentences"], report["classes"]
            for side in ("before", "after"):
                *shares, support = sklearn.metrics.precision_recall_fscore_support(
                    [row["label"] for row in rows],
                    [row[side] for row in rows],
                    labels=[entry["class"] for entry in classes],
                    zero_division=0,
                )
                self.assertEqual([entry["support"] for entry in classes], support.tolist())
                for name, values in zip(("precision", "recall", "f1"), shares, strict=True):
                    for entry, value in zip(classes, values, strict=True):
                        self.assertAlmostEqual(entry[f"{name}_{side}"], 100 * value, places=9)

    def test_a_classifiers_probabilities_are_transformers(self):
        rows = sentences("bert")["sentences"]
        for side, oracle in sides("bert"):
            outputs = {name: output for output, name in oracle.config.id2label.items()}
            for row in rows:
                gold = outputs[row["label"]]
                probabilities = oracle.logits({**row, "label": gold})[0].softmax(0)
                self.assertAlmostEqual(row[f"probability_{side}"], probabilities.max().item(), delta=1e-4)
                self.assertAlmostEqual(row[f"label_probability_{side}"], probabilities[gold].item(), delta=1e-4)
                self.assertEqual(row["damage"], row["label_probability_before"] - row["label_probability_after"])

    def test_a_language_models_losses_are_transformers(self):
        for family in ("gpt2", "bert-mlm"):
            rows = sentences(family, "--limit", 12)["sentences"]
            for side, oracle in sides(family):
                for row in rows:
                    self.assertAlmostEqual(row[f"loss_{side}"], oracle.loss([row]), delta=1e-4)

    def test_a_translators_damage_is_by_sacrebleus_sentence_chrf(self):
        def chrf(output, reference):
            return sacrebleu.sentence_chrf(output, [reference]).score

        for row in sentences("t5", "--max-new-tokens", 16)["sentences"]:
            drop = chrf(row["before"], row["reference"]) - chrf(row["after"], row["reference"])
            self.assertAlmostEqual(row["damage"], drop, places=9)
        for row in sentences("t5", "--max-new-tokens", 16, "--no-labels")["sentences"]:
            distance = 0 if row["after"] == row["before"] else 100 - chrf(row["after"], row["before"])
            self.assertAlmostEqual(row["damage"], distance, places=9)
