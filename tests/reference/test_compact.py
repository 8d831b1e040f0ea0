"""Loads the command line's compact exports in a live Transformers, through load_pruned.py."""

import copy
import csv
import json
import pickle
import runpy
import shutil
import unittest
from unittest import mock

import peft
import torch
from compact import SCRIPTS, ExportTest, logits_of, oracle_of, padded_batch, settings_of, uneven_mask
from derived_models import ADAPTERS, PRUNED
from load_pruned import load_pruned
from oracle import AUTO_CLASSES, Oracle
from safetensors.torch import load_file, save_file
from test_transformers import DISTILBERT, FIXTURES, T5, cli, mask_of
from tiny_models import WRITERS

# OLMo 2 normalises its queries and keys over all heads at once.
SEPARABLE = [family for family in WRITERS if family != "olmo2"]
SEARCHES = {
    "greedy": {},
    "beam": {"num_beams": 3},
    "static cache": {"cache_implementation": "static", "disable_compile": True},
}


def examples_of(family):
    with (FIXTURES / f"{family}.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    names = {"sentence": "text", "sentence1": "text", "sentence2": "pair"}
    return [{names.get(key, key): int(cell) if key == "label" else cell for key, cell in row.items()} for row in rows]


def change_tensors(folder, change):
    tensors = load_file(folder / "model.safetensors")
    change(tensors)
    save_file(tensors, folder / "changed", {"format": "pt"})
    (folder / "changed").replace(folder / "model.safetensors")


class Agreement(ExportTest):
    @torch.no_grad()
    def check(self, folder, oracle, off, attentions=("eager", "sdpa"), searches=SEARCHES):
        batch = padded_batch(oracle)
        dense = logits_of(oracle.model, batch)

        def generated(model, search):
            return model.generate(**batch, max_new_tokens=10, do_sample=False, **search).tolist()

        with oracle.gated(off):
            masked = logits_of(oracle.model, batch)
            searches = searches if oracle.model.can_generate() else {}
            outputs = {name: generated(oracle.model, search) for name, search in searches.items()}
        self.assertGreater((masked - dense).abs().max(), 0.01)
        for attention in attentions if oracle.model._supports_sdpa else [None]:
            model = load_pruned(folder, dtype=torch.float32, attn_implementation=attention)
            self.assertIs(type(model), type(oracle.model))
            self.assert_close(logits_of(model, batch), masked)
            self.assertEqual({name: generated(model, search) for name, search in searches.items()}, outputs)
        return model

    def check_size(self, model, oracle, report):
        self.assertLess(model.num_parameters(), oracle.model.num_parameters())
        # Unlike Headscope, Transformers leaves out the logits' bias, and counts Marian's tables of sines.
        learned = model.num_parameters() + getattr(model, "final_logits_bias", torch.empty(0)).numel()
        if model.config.model_type == "marian":
            learned -= sum(table.numel() for name, table in model.named_parameters() if "embed_positions" in name)
        # Headscope counts the text model alone.
        for name in ("vision_tower", "multi_modal_projector"):
            learned -= sum(weight.numel() for key, weight in model.named_parameters() if name in key)
        self.assertEqual(learned, report["parameters"])

    def test_each_family_computes_and_generates_as_the_masked_model(self):
        for family in SEPARABLE:
            oracle = oracle_of(family)
            for off, searches in ((uneven_mask(oracle), SEARCHES), (mask_of(family), {"beam": SEARCHES["beam"]})):
                with self.subTest(family, off=off):
                    folder, report = self.export(FIXTURES / family, off)
                    self.check_size(self.check(folder, oracle, off, searches=searches), oracle, report)

    def test_adapters_and_checkpoints_pruned_by_transformers_4_become_compact(self):
        for family in (*ADAPTERS, *PRUNED):
            with self.subTest(family):
                whole = PRUNED.get(family, family)
                folder, _ = self.export(FIXTURES / family, "" if family in PRUNED else mask_of(family))
                self.check(folder, oracle_of(whole), mask_of(whole), ["sdpa"], {})

    def test_a_model_may_lose_every_head(self):
        for family in ("bert", "modernbert", "t5", "marian", "gpt2", "gemma3"):
            with self.subTest(family):
                off = ",".join(f"{kind}.{layer}.*" for kind, layer in oracle_of(family).projections)
                self.check(self.export(FIXTURES / family, off)[0], oracle_of(family), off, ["sdpa"])

    def test_a_compact_export_is_pruned_further_under_the_original_names(self):
        for family in ("bert", "modernbert", "t5", "bart", "gpt2", "llama"):
            with self.subTest(family):
                oracle, first = oracle_of(family), self.compact(family)
                more = ",".join(f"{kind}.1.2" for kind, layer in oracle.projections if layer == 1)
                folder, report = self.export(first, more)
                model = self.check(folder, oracle, f"{uneven_mask(oracle)},{more}", ["sdpa"], {"greedy": {}})
                self.check_size(model, oracle, report)
                compatible, batch = Oracle(self.export(first, more, "compatible")[0]), padded_batch(oracle)
                self.assert_close(logits_of(compatible.model, batch), logits_of(model, batch))

    def test_real_models_compute_and_generate_as_the_masked_model(self):
        masks = {
            DISTILBERT: "enc.0.*,enc.3.1,enc.4.11",
            T5: "enc.0.*,enc.2.5,dec.0.*,dec.3.1,cross.0.*,cross.4.2",
            "HuggingFaceTB/SmolLM2-135M-Instruct": "dec.3.*,dec.5.0,dec.5.1,dec.5.2,dec.5.4,dec.9.8",
        }
        for name, off in masks.items():
            with self.subTest(name):
                oracle, (folder, report) = Oracle(name), self.export(name, off)
                self.check_size(self.check(folder, oracle, off, ["eager"], {"greedy": {}}), oracle, report)
                shutil.rmtree(folder)

    def test_a_refitted_export_has_the_same_logits_in_both_formats_and_the_loss_that_headscope_reports(self):
        for family in SEPARABLE:
            with self.subTest(family):
                settings, folders = settings_of(family), {kind: self.new_folder() for kind in ("compact", "compatible")}
                data = ["--data", FIXTURES / f"{family}.tsv", "--threads", 1]
                data += ["--prefix", settings["prefix"]] if settings["prefix"] else []
                for option, language in zip(("--source-lang", "--target-lang"), settings["languages"], strict=False):
                    data += [option, language]
                for kind, folder in folders.items():
                    pruning = ["--method", "refit", "--remove", "50%", "--max-new-tokens", 8, "--format", kind]
                    report = cli("prune", "--model", FIXTURES / family, *data, *pruning, "--out", folder)
                original = oracle_of(family)
                refitted = Oracle(folders["compatible"], settings["prefix"], languages=settings["languages"])
                batch, model = padded_batch(original), load_pruned(folders["compact"], dtype=torch.float32)
                logits = logits_of(model, batch)
                self.assert_close(logits, logits_of(refitted.model, batch))
                with original.gated(",".join(report["removed"])):
                    self.assertGreater((logits - logits_of(original.model, batch)).abs().max(), 1e-3)
                refitted.model = model
                report = cli("eval", "--model", folders["compact"], *data, "--limit", 8, "--metrics", "loss")
                self.assertAlmostEqual(report["metrics"]["loss"], refitted.loss(examples_of(family)[:8]), delta=1e-4)


class Use(ExportTest):
    def test_the_script_in_an_export_loads_its_own_folder(self):
        script = self.compact("t5") / "load_pruned.py"
        self.assertEqual(script.read_bytes(), (SCRIPTS / script.name).read_bytes())
        model, oracle = runpy.run_path(script)["load_pruned"](), oracle_of("t5")
        with oracle.gated(uneven_mask(oracle)):
            self.assert_close(logits_of(model, padded_batch(oracle)), logits_of(oracle.model, padded_batch(oracle)))

    def test_tied_weights_and_generation_settings_survive(self):
        model = load_pruned(self.compact("marian")).to(torch.float64)
        self.assertIs(model.lm_head.weight, model.get_input_embeddings().weight)
        self.assertTrue(model.generation_config.bad_words_ids)
        self.assertEqual(model.generation_config, oracle_of("marian").model.generation_config)

    def test_no_weight_is_rounded_unless_a_type_is_asked_for(self):
        folder, name = self.compact("llama"), "model.layers.1.self_attn.o_proj.weight"
        self.assertEqual(load_pruned(folder).dtype, torch.bfloat16)
        precise = load_file(folder / "model.safetensors")[name].float() + 1e-5
        change_tensors(folder, lambda tensors: tensors.update({name: precise}))
        self.assertTrue(torch.equal(load_pruned(folder).get_parameter(name), precise))
        batch = padded_batch(oracle_of("llama"))
        for model in (load_pruned(folder, dtype=torch.bfloat16), load_pruned(folder).to(torch.bfloat16)):
            self.assertEqual(logits_of(model, batch).dtype, torch.bfloat16)

    def test_attention_weights_and_the_cache_hold_the_kept_heads(self):
        oracle = oracle_of("llama")
        batch, model = padded_batch(oracle), load_pruned(self.compact("llama"), dtype=torch.float32)
        model.set_attn_implementation("eager")
        result = model(**batch, output_attentions=True, use_cache=True)
        with oracle.gated(uneven_mask(oracle)):
            whole = oracle.model(**batch, output_attentions=True).attentions
        for layer, kept in enumerate(([], [0, 2, 3], [2, 3])):
            self.assert_close(result.attentions[layer][:, :, -1], whole[layer][:, kept, -1])
        self.assertEqual([layer.keys.shape[1] for layer in result.past_key_values.layers[1:]], [2, 1])

    def test_gradients_are_those_of_the_masked_model(self):
        def gradient(model, oracle):
            loss = logits_of(model, padded_batch(oracle)).logsumexp(-1).mean()
            return torch.autograd.grad(loss, model.get_input_embeddings().weight)[0]

        for family in ("bert", "modernbert", "t5", "bart", "gpt2", "qwen3"):
            with self.subTest(family):
                oracle, model = oracle_of(family), load_pruned(self.compact(family), dtype=torch.float32)

                with oracle.gated(uneven_mask(oracle)):
                    self.assert_close(gradient(model, oracle), gradient(oracle.model, oracle))

    def test_a_fine_tuned_model_is_saved_as_a_compact_folder(self):
        for family in ("distilbert", "t5", "gpt2", "llama"):
            with self.subTest(family):
                batch = padded_batch(oracle_of(family))
                model = pickle.loads(pickle.dumps(copy.deepcopy(load_pruned(self.compact(family), dtype="float32"))))
                before = logits_of(model, batch)
                model.activation_checkpointing_enable()
                logits_of(model.train(), batch, use_cache=False).logsumexp(-1).mean().backward()
                torch.optim.SGD(model.parameters(), lr=0.1).step()
                after = logits_of(model.eval(), batch)
                self.assertGreater((after - before).abs().max(), 0.01)
                # The folder holds another export, whose manifest must not outlive its weights.
                folder, _ = self.export(FIXTURES / family, mask_of(family))
                model.save_pretrained(folder)
                self.assert_close(logits_of(load_pruned(folder), batch), after)
                self.assertLess(self.export(folder, "")[1]["max_logit_difference"], 1e-4)

    def test_lora_adapts_the_layers_that_have_heads(self):
        batch, model = padded_batch(oracle_of("llama")), load_pruned(self.compact("llama"), dtype=torch.float32)
        before = logits_of(model, batch)
        model = peft.get_peft_model(model, peft.LoraConfig(target_modules="all-linear", init_lora_weights=False))
        adapted = logits_of(model, batch)
        self.assertGreater((adapted - before).abs().max(), 0.01)
        model.merge_and_unload().save_pretrained(self.scratch / "merged")
        self.assert_close(logits_of(load_pruned(self.scratch / "merged"), batch), adapted)


class Refusals(ExportTest):
    def test_stock_transformers_refuses_a_compact_folder(self):
        for family in ("bert", "modernbert", "t5", "bart", "gpt2", "llama"):
            with self.subTest(family), self.assertRaisesRegex(RuntimeError, "mismatch"):
                AUTO_CLASSES[oracle_of(family).task].from_pretrained(self.compact(family))

    def test_a_missing_surplus_or_misshapen_tensor_is_named(self):
        name, source = "model.layers.1.self_attn.q_proj.weight", self.compact("llama")
        changes = {
            f"{name} is missing": lambda tensors: tensors.pop(name),
            "model.extra has no place": lambda tensors: tensors.update({"model.extra": torch.ones(2)}),
            f"{name} has the shape": lambda tensors: tensors.update({name: tensors[name][1:]}),
        }
        for message, change in changes.items():
            folder = shutil.copytree(source, self.new_folder(), dirs_exist_ok=True)
            change_tensors(folder, change)
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                load_pruned(folder, ignore_mismatched_sizes=True)

    def test_a_wrong_manifest_is_refused_with_its_fault(self):
        path = self.compact("llama") / "kept_heads.json"
        manifest = json.loads(path.read_text())
        kept = manifest["kept_heads"]
        changes = {
            "has version 3": {"version": 3},
            'lacks "format"': {"format": "other"},
            'lacks "kept_heads"': {"kept_heads": []},
            "same layers: dec.3": {"kept_heads": {**kept, "dec.3": []}},
            r"in order, not \[3, 2\]": {"kept_heads": {**kept, "dec.2": [3, 2]}},
            r"from 0 to 3 in order, not \[2, 4\]": {"kept_heads": {**kept, "dec.2": [2, 4]}},
            "has the shape": {"kept_heads": {**kept, "dec.2": [2]}},
        }
        for message, change in changes.items():
            path.write_text(json.dumps(manifest | change))
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                load_pruned(path.parent)
        with self.assertRaisesRegex(FileNotFoundError, "from_pretrained"):
            load_pruned(FIXTURES / "llama")

    def test_an_old_transformers_is_named(self):
        with mock.patch("transformers.__version__", "4.57.6"), self.assertRaisesRegex(ImportError, "not 4.57.6"):
            runpy.run_path(SCRIPTS / "load_pruned.py")

    def test_other_attention_functions_are_refused(self):
        with self.assertRaisesRegex(ValueError, 'not "flex_attention"'):
            load_pruned(self.compact("llama"), attn_implementation="flex_attention")


if __name__ == "__main__":
    unittest.main()
