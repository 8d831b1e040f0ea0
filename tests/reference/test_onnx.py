"""Converts the command line's compact classifiers with to_onnx.py, and runs them in ONNX Runtime."""

import subprocess
import sys
import unittest
from unittest import mock

import onnxruntime
import to_onnx
import torch
from compact import SCRIPTS, ExportTest, oracle_of, padded_batch, uneven_mask
from oracle import AUTO_CLASSES, Oracle
from test_transformers import DISTILBERT, FIXTURES

# The adapters are the classifiers of their families.
CLASSIFIERS = ("bert", "roberta-lora", "xlm-roberta", "modernbert", "bart-classifier", "llama-classifier", "qwen3-lora")


class Conversion(ExportTest):
    def check(self, path, oracle, off):
        batch = padded_batch(oracle)
        if oracle.config.model_type == "bert":
            batch["token_type_ids"] = batch["attention_mask"] * (torch.arange(batch["input_ids"].shape[1]) > 2)
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        (logits,) = session.run(["logits"], {name: tensor.numpy() for name, tensor in batch.items()})
        with oracle.gated(off):
            self.assert_close(torch.from_numpy(logits), oracle.model(**batch).logits)

    def test_each_family_of_classifiers_has_the_masked_logits(self):
        for family in CLASSIFIERS:
            with self.subTest(family):
                folder = self.compact(family)
                self.assertLess(to_onnx.to_onnx(folder), 1e-4)
                self.check(folder / "model.onnx", oracle_of(family), uneven_mask(oracle_of(family)))

    def test_classifiers_made_from_the_other_decoders_have_the_masked_logits(self):
        for family in ("gpt2", "qwen2", "gemma3"):
            with self.subTest(family):
                torch.manual_seed(0)
                source, options = self.new_folder(), {"dtype": torch.float32, "pad_token_id": 0}
                AUTO_CLASSES["SEQ_CLS"].from_pretrained(FIXTURES / family, **options).save_pretrained(source)
                oracle_of(family).tokenizer.save_pretrained(source)
                oracle = Oracle(source)
                folder, _ = self.export(source, uneven_mask(oracle))
                to_onnx.to_onnx(folder)
                self.check(folder / "model.onnx", oracle, uneven_mask(oracle))

    def test_the_script_in_a_real_export_runs_from_anywhere(self):
        off = "enc.0.*,enc.3.1,enc.4.11"
        script = self.export(DISTILBERT, off)[0] / "to_onnx.py"
        self.assertEqual(script.read_bytes(), (SCRIPTS / script.name).read_bytes())
        subprocess.run([sys.executable, script], cwd=self.scratch, check=True)
        self.check(script.with_name("model.onnx"), Oracle(DISTILBERT), off)

    def test_an_earlier_file_is_replaced_only_on_request_and_by_one_that_passes_the_check(self):
        folder, out = self.compact("distilbert"), self.new_folder() / "earlier.onnx"
        out.write_text("earlier")
        with self.assertRaisesRegex(FileExistsError, "--overwrite"):
            to_onnx.to_onnx(folder, out)

        def export_without_padding(classifier, path, export=to_onnx._export):
            forward = classifier.forward
            with mock.patch.object(
                classifier, "forward", lambda input_ids, attention_mask: forward(input_ids, attention_mask.clamp(min=1))
            ):
                export(classifier, path)

        with mock.patch("to_onnx._export", export_without_padding), self.assertRaisesRegex(ValueError, "differ"):
            to_onnx.to_onnx(folder, out, overwrite=True)
        self.assertEqual({path.name: path.read_text() for path in out.parent.iterdir()}, {out.name: "earlier"})
        to_onnx.to_onnx(folder, out, overwrite=True)
        self.check(out, oracle_of("distilbert"), uneven_mask(oracle_of("distilbert")))

    def test_other_tasks_are_refused(self):
        folder = self.compact("gpt2")
        self.assertFalse((folder / "to_onnx.py").exists())
        with self.assertRaisesRegex(ValueError, "only classifiers"):
            to_onnx.to_onnx(folder)


if __name__ == "__main__":
    unittest.main()
