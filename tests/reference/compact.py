"""What the tests of compact exports share."""

import functools
import json
import tempfile
import unittest
from pathlib import Path

import torch
from oracle import Oracle
from test_transformers import FIXTURES, ROOT, cli

SCRIPTS = ROOT / "resources/python"
TEXTS = ["The old bridge will be closed to traffic.", "Trust me.", "She opened the window."]


def settings_of(family):
    return json.loads((FIXTURES / f"answers/{family}.json").read_text())


@functools.cache
def oracle_of(family):
    settings = settings_of(family)
    return Oracle(FIXTURES / family, settings["prefix"], languages=settings.get("languages", ()))


def uneven_mask(oracle):
    """In every stack the first layer loses all heads, the second one, and the third the first group of two."""
    lost = ("*",), ("1",), ("0", "1")
    return ",".join(f"{kind}.{layer}.{head}" for kind, layer in oracle.projections for head in lost[layer % 3])


def padded_batch(oracle):
    # Without a padding token, Transformers classifies one text at a time.
    texts = TEXTS[:1] if oracle.classifies and oracle.config.pad_token_id is None else TEXTS
    rows = [oracle.encode({"text": text}).input_ids[0] for text in texts]
    side = "left" if oracle.task == "CAUSAL_LM" else "right"
    pad = functools.partial(torch.nn.utils.rnn.pad_sequence, batch_first=True, padding_side=side)
    return {
        "input_ids": pad(rows, padding_value=oracle.config.pad_token_id or 0),
        "attention_mask": pad([torch.ones_like(row) for row in rows]),
    }


def logits_of(model, batch, **options):
    """Those of the tokens that are not padding, or of a classifier's texts."""
    targets = {"decoder_input_ids": batch["input_ids"]} if model.config.is_encoder_decoder else {}
    logits = model(**batch, **targets, **options).logits
    return logits[batch["attention_mask"].bool()] if logits.dim() == 3 else logits


class ExportTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def export(self, model, off, kind="compact"):
        folder = self.new_folder()
        return folder, cli("export", "--model", model, "--off", off, "--out", folder, "--format", kind, "--threads", 1)

    def compact(self, family):
        return self.export(FIXTURES / family, uneven_mask(oracle_of(family)))[0]

    def assert_close(self, actual, expected):
        torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)
