"""masked() and prune_heads() on every family, against what the engine exports and measures."""

import copy
import json

import headscope
import peft
import torch
import transformers
from headscope.load_pruned import _FAMILIES, _class_of, load_pruned
from safetensors.torch import load_file
from support import FIXTURES, ScratchTest, open_fixture

CHECKPOINTS = [
    config.parent
    for config in sorted(FIXTURES.glob("*/config.json"))
    if config.parent.with_suffix(".tsv").exists() and not config.parent.name.endswith(("-lora", "-pruned"))
]
IDS = torch.tensor([[5, 17, 9, 31, 12, 2], [5, 8, 40, 21, 6, 2]])


def load(folder, **options):
    model_class = _class_of(transformers.AutoConfig.from_pretrained(folder), folder)
    return model_class.from_pretrained(folder, dtype=torch.float32, **options)


@torch.no_grad()
def logits_of(model):
    ids = IDS[:1] if getattr(model.config, "pad_token_id", None) is None else IDS
    return model(ids, **({"decoder_input_ids": ids} if model.config.is_encoder_decoder else {})).logits


def steps_of(model):
    """Two masks. Together they take a whole layer, one head of a group, and a whole group, in every stack."""
    is_decoder = _FAMILIES[model.config.model_type].is_decoder_only
    kinds = ["enc", "dec", "cross"] if model.config.is_encoder_decoder else ["dec" if is_decoder else "enc"]
    steps = ["0.1", "1.1"], ["0.*", "1.0"]
    return [[f"{kind}.{head}" for kind in kinds for head in heads] for heads in steps]


def study_of(folder, name):
    answers = json.loads((FIXTURES / f"answers/{name}.json").read_text())
    languages = dict(zip(("source_lang", "target_lang"), answers.get("languages", ()), strict=False))
    return headscope.open(folder, FIXTURES / name, data=FIXTURES / f"{name}.tsv", limit=6, **languages)


class Families(ScratchTest):
    def assert_close(self, found, wanted):
        torch.testing.assert_close(found, wanted, atol=1e-4, rtol=0)

    def test_no_family_is_left_out(self):
        types = {json.loads((folder / "config.json").read_text())["model_type"] for folder in CHECKPOINTS}
        refusal = self.scratch / "config.json"
        refusal.write_text('{"model_type": "none"}')
        with self.assertRaises(headscope.InputError) as raised:
            headscope.open(self.scratch)
        self.assertEqual(types, set(str(raised.exception).rstrip(".").rpartition(": ")[2].split(", ")))

    def test_both_compute_what_the_engine_does(self):
        for folder in CHECKPOINTS:
            with self.subTest(folder.name):
                self.check(folder)

    def check(self, folder):
        model, study = load(folder), study_of(folder, folder.name)
        first, second = steps_of(model)
        study.export(zeroed := self.scratch / folder.name, off=first + second, metrics="loss")
        dense, wanted = logits_of(model), logits_of(load(zeroed))
        self.assertGreater((dense - wanted).abs().max(), 0.01)
        with headscope.masked(model, first), headscope.masked(model, ",".join(second)):
            self.assert_close(logits_of(model), wanted)
        self.assertTrue(logits_of(model).equal(dense))

        if model.config.model_type == "olmo2":
            return self.assertRaisesRegex(headscope.InputError, "masked", headscope.prune_heads, model, first)
        size = model.num_parameters()
        headscope.prune_heads(model, first)
        with headscope.masked(model, second):
            self.assert_close(logits_of(model), wanted)
        headscope.prune_heads(model, second)
        self.assert_close(logits_of(model), wanted)
        self.assertLess(model.num_parameters(), size)

        model.save_pretrained(saved := self.scratch / f"{folder.name}-cut")
        self.assert_close(logits_of(load_pruned(saved)), wanted)
        masked_loss = study.evaluate(off=first + second, metrics="loss").metrics["loss"]
        self.assertAlmostEqual(study_of(saved, folder.name).evaluate(metrics="loss").metrics["loss"], masked_loss, 4)

    def test_transformers_4s_dictionary_cuts_as_transformers_4_did(self):
        for name in "bert", "gpt2":
            theirs = FIXTURES / f"{name}-pruned"
            model = load(FIXTURES / name)
            pruned_heads = json.loads((theirs / "config.json").read_text())["pruned_heads"]
            headscope.prune_heads(model, {int(layer): heads for layer, heads in pruned_heads.items()})
            ours = model.state_dict()
            for key, tensor in load_file(theirs / "model.safetensors").items():
                self.assertEqual(ours[key].shape, tensor.shape, key)
            found = study_of(model, name).evaluate(metrics="loss").metrics["loss"]
            self.assertAlmostEqual(found, study_of(theirs, name).evaluate(metrics="loss").metrics["loss"], 5)

    def test_a_cut_model_generates_trains_and_loads_by_its_auto_class(self):
        for name in "t5", "qwen2":
            model = load(FIXTURES / name, attn_implementation="eager")
            with headscope.masked(model, "dec.0.*,dec.1.1"):
                wanted = model.generate(IDS[:1], max_new_tokens=8, num_beams=2)
            headscope.prune_heads(model, {"dec.0": range(model.config.num_attention_heads), "dec.1": [1]})
            self.assertTrue(copy.deepcopy(model).generate(IDS[:1], max_new_tokens=8, num_beams=2).equal(wanted))
            model(IDS, labels=IDS).loss.backward()
            self.assertTrue(all(one.grad is not None for key, one in model.named_parameters() if ".1." in key))
            model.save_pretrained(self.scratch / name)
            auto_class = transformers.AutoModelForSeq2SeqLM if name == "t5" else transformers.AutoModelForCausalLM
            self.assert_close(
                logits_of(auto_class.from_pretrained(self.scratch / name, trust_remote_code=True)), logits_of(model)
            )

    def test_a_compact_export_can_be_cut_further(self):
        study = open_fixture("bert")
        study.export(self.scratch / "cut", off="enc.0.1", format="compact")
        model, whole = load_pruned(self.scratch / "cut"), load(FIXTURES / "bert")
        headscope.prune_heads(model, {0: [2]})
        with headscope.masked(whole, "enc.0.1,enc.0.2"):
            self.assert_close(logits_of(model), logits_of(whole))

    def test_a_cut_model_of_any_task_comes_back_as_its_own_class(self):
        for name, auto_class in (
            ("bert-mlm", transformers.AutoModelForQuestionAnswering),
            ("llama", transformers.AutoModel),
        ):
            model = auto_class.from_pretrained(FIXTURES / name)
            headscope.prune_heads(torch.compile(model, backend="eager"), {0: 1})
            model.save_pretrained(self.scratch / name)
            again = auto_class.from_pretrained(self.scratch / name, trust_remote_code=True)
            self.assertIs(type(again), type(model))
            self.assert_close(again(IDS)[0], model(IDS)[0])

    def test_wrappers_change_nothing(self):
        with headscope.masked(load(FIXTURES / "bert"), "enc.0.0,enc.0.1") as whole:
            wanted = logits_of(whole)
        for wrap in (
            lambda model: torch.compile(model, backend="eager"),
            lambda model: peft.get_peft_model(model, peft.LoraConfig(target_modules=["query", "dense"])).eval(),
        ):
            model = load(FIXTURES / "bert")
            headscope.prune_heads(model, "enc.0.0")
            before = logits_of(wrapped := wrap(model))
            with headscope.masked(wrapped, "enc.0.1"):
                self.assert_close(logits_of(wrapped), wanted)
            self.assert_close(logits_of(wrapped), before)

    def test_an_adapted_model_is_measured_as_it_computes(self):
        model = load(FIXTURES / "bert")
        headscope.prune_heads(model, "enc.0.*")
        adapted = peft.get_peft_model(model, peft.LoraConfig(target_modules=["dense"], layers_to_transform=1))
        adapted.add_adapter(
            "b", peft.LoraConfig(target_modules=["value"], layers_to_transform=2, init_lora_weights=False)
        )
        adapted.set_adapter("b")
        tokens = transformers.AutoTokenizer.from_pretrained(FIXTURES / "bert")("the man", return_tensors="pt")
        found = headscope.open(adapted, data=[("the man", 1)]).evaluate().metrics["loss"]
        self.assertAlmostEqual(found, adapted.eval()(**tokens, labels=torch.tensor([1])).loss.item(), 4)
        with adapted.disable_adapter():
            self.assertRaisesRegex(headscope.InputError, "adapter", headscope.open, adapted)

    def test_a_mask_ends_with_its_block(self):
        model = load(FIXTURES / "bert")
        dense = logits_of(model)
        with headscope.masked(model, "enc.0.*"):
            twin = copy.deepcopy(model)
            self.assertRaisesRegex(headscope.InputError, "within", headscope.prune_heads, model, "enc.0.0")
            self.assertRaisesRegex(headscope.InputError, "within", headscope.open, model)
        self.assertTrue(logits_of(twin).equal(dense))

    def test_a_bad_name_changes_nothing(self):
        model = load(FIXTURES / "bert")
        dense = logits_of(model)
        for heads in (
            "enc.0.0,enc.9.0",
            {0: [0, 99]},
            "dec.0.0",
            "enc.0.0@-1",
            {0: torch.tensor([True, False])},
            {0: [1.7]},
            {0: "12"},
        ):
            self.assertRaises(headscope.InputError, headscope.prune_heads, model, heads)
        with self.assertRaises(KeyError), headscope.masked(model, "enc.0.*"):
            raise KeyError
        self.assertTrue(logits_of(model).equal(dense))
        self.assertRaisesRegex(headscope.InputError, "Linear is not", headscope.prune_heads, torch.nn.Linear(1, 1), "")
