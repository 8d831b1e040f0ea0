"""Holds training to PyTorch's, and loads what `gates` and `train` write in a live Transformers."""

import json

import torch
import transformers
from compact import ExportTest, logits_of, padded_batch, settings_of
from load_pruned import load_pruned
from oracle import Oracle
from test_compact import examples_of
from test_transformers import FIXTURES, SAMPLES, cli, lines
from tiny_models import WRITERS

STEPS, RATE, SMOOTHING = 3, 0.002, 0.1
TINY = "--width 32 --feed-forward 64 --layers 2 --heads 4 --vocabulary-size 150 --warm-up 20 --learning-rate 0.01"


def open_family(family, folder=None):
    settings = settings_of(family)
    return Oracle(folder or FIXTURES / family, settings["prefix"], languages=settings["languages"])


def fine_tune(oracle, examples):
    """As docs/training.md describes it, on one batch and without dropout."""
    model = oracle.model
    marian = model.config.model_type == "marian"
    weights = [weight for name, weight in model.named_parameters() if not (marian and "embed_positions" in name)]
    if hasattr(model, "final_logits_bias"):
        weights.append(model.final_logits_bias.requires_grad_())
    if marian:
        # Transformers gives no gradient to the start token's lookup, as that token is also the padding.
        model.get_decoder().embed_tokens.padding_idx = None
    adam = torch.optim.Adam(weights, RATE, betas=(0.9, 0.98), eps=1e-9)
    for _ in range(STEPS):
        adam.zero_grad()
        logits, targets = map(torch.cat, zip(*map(oracle.predict, examples), strict=True))
        torch.nn.functional.cross_entropy(logits, targets, label_smoothing=SMOOTHING).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        adam.step()


class Training(ExportTest):
    def write_examples(self, name, examples):
        path = self.scratch / name
        path.write_text("".join(json.dumps(example) + "\n" for example in examples))
        return path

    def test_each_family_is_fine_tuned_as_by_pytorch(self):
        for family in WRITERS:
            with self.subTest(family):
                settings, examples, folder = settings_of(family), examples_of(family), self.new_folder()
                options = ["--data", self.write_examples("train.jsonl", examples[:6]), "--out", folder]
                options += ["--eval-data", self.write_examples("dev.jsonl", examples[6:12]), "--metrics", "loss"]
                options += ["--steps", STEPS, "--learning-rate", RATE, "--label-smoothing", SMOOTHING, "--dropout", 0]
                options += ["--prefix", settings["prefix"]] if settings["prefix"] else []
                options += ["--pair-column", "pair"] if "pair" in examples[0] else []
                for option, language in zip(("--source-lang", "--target-lang"), settings["languages"], strict=False):
                    options += [option, language]
                report = cli("gates", "--model", FIXTURES / family, "--control", "--mode", "all", *options)
                self.assertEqual(report["split"]["training"], 6)

                theirs, ours = open_family(family), open_family(family, folder / "control")
                self.assertFalse(ours.loading["missing_keys"] or ours.loading["mismatched_keys"])
                batch = padded_batch(theirs)
                before = logits_of(theirs.model, batch)
                fine_tune(theirs, examples[:6])
                after = logits_of(theirs.model, batch)
                self.assertLess((logits_of(ours.model, batch) - after).norm(), 0.01 * (after - before).norm())
                self.assertAlmostEqual(report["levels"][0]["metrics"]["loss"], ours.loss(examples[6:12]), delta=1e-4)

    def train(self, *options):
        examples = [{"text": source, "target": target} for source, target in SAMPLES]
        data = ["--data", self.write_examples("train.jsonl", examples[4:])]
        data += ["--eval-data", self.write_examples("dev.jsonl", examples[:4]), "--max-new-tokens", 20]
        data += ["--metrics", "loss", "--batch-tokens", 500]
        report = cli("train", *data, *TINY.split(), "--out", self.new_folder(), *options)
        return report, examples[:4]

    def test_a_model_from_scratch_loads_in_stock_transformers(self):
        report, examples = self.train("--steps", 250)
        oracle, outputs = Oracle(report["model"]), self.scratch / "outputs.txt"
        self.assertIsInstance(oracle.model, transformers.MarianMTModel)
        self.assertFalse(oracle.model.get_input_embeddings().weight[oracle.config.pad_token_id].any())
        self.assertFalse(any(oracle.loading.values()), oracle.loading)
        self.assertAlmostEqual(report["metrics"]["loss"], oracle.loss(examples), delta=1e-4)
        data = ["--data", self.scratch / "dev.jsonl", "--max-new-tokens", 20, "--outputs", outputs]
        cli("eval", "--model", report["model"], *data)
        self.assertEqual(lines(outputs), [oracle.output(example, 1, 20) for example in examples])
        self.assertTrue(all(lines(outputs)))

    def test_a_model_with_fewer_heads_loads_through_the_loader(self):
        oracle = Oracle(self.train("--steps", 1)[0]["model"])
        report, examples = self.train("--steps", 10, "--head-counts", "enc=0,3", "cross=1,4")
        oracle.model = load_pruned(report["model"])
        self.assertAlmostEqual(report["metrics"]["loss"], oracle.loss(examples), delta=1e-4)
