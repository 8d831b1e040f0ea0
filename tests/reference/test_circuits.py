"""Compares patching, edges and behaviours with hooks on a live Transformers, and with GPT-2's known values."""

import json
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

import torch
import transformers
from test_transformers import FIXTURES, cli

SAMPLES = Path(__file__).resolve().parents[2] / "resources/samples"
GPT2 = ["--model", "openai-community/gpt2"]
NAMES = {
    "prompt": "When John and Mary went to the shops, John gave the bag to",
    "corrupted": "When Tom and Anna went to the shops, Paul gave the bag to",
    "right": " Mary",
    "wrong": " John",
}
TINY = [
    {"prompt": f"We saw the {first} and a {second} in", "corrupted": f"We saw the {second} and a {first} in"}
    | {"right": " the", "wrong": " a"}
    for first, second in (("man", "dog"), ("dog", "man"))
]
MOVERS = "9.9 9.6 10.0 10.7 11.10 7.3 7.9 8.6 8.10"
OTHERS_OF_WANG = "9.0 9.7 10.1 10.2 10.6 10.10 11.2 11.9 5.5 5.8 5.9 6.9 0.1 0.10 3.0 2.2 4.11"


def typed(row):
    return ["--text", row["prompt"], *(f"--{key}={row[key]}" for key in ("corrupted", "right", "wrong"))]


class EdgeByEdge:
    """A decoder in which each receiver is given its own sum of the senders' outputs, one edge at a time."""

    def __init__(self, checkpoint):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(
            checkpoint, dtype=torch.float32, attn_implementation="eager"
        ).eval()
        body, self.heads = self.model.base_model, self.model.config.num_attention_heads
        self.is_gpt2 = hasattr(body, "h")
        self.layers, self.norm = (body.h, body.ln_f) if self.is_gpt2 else (body.layers, body.norm)
        for attention in [] if self.is_gpt2 else [layer.self_attn for layer in self.layers]:
            for projection in (attention.k_proj, attention.v_proj):
                for weights in projection.parameters():
                    by_group = weights.data.unflatten(0, (-1, attention.head_dim))
                    weights.data = by_group.repeat_interleave(attention.num_key_value_groups, 0).flatten(0, 1)
            attention.num_key_value_groups = 1

    def parts(self, layer):
        if self.is_gpt2:
            return layer.ln_1, {"qkv": layer.attn.c_attn}, layer.attn.c_proj, layer.ln_2
        projections = {letter: getattr(layer.self_attn, f"{letter}_proj") for letter in "qkv"}
        return layer.input_layernorm, projections, layer.self_attn.o_proj, layer.post_attention_layernorm

    def run(self, row, text, other=None, weight=None):
        """The logit difference and each sender's output. An edge carries weight(edge) of the way to `other`'s."""
        outputs, hooks = {}, []

        def read(receiver, stream):
            return stream + sum(weight(f"{name}>{receiver}") * (other[name] - own) for name, own in outputs.items())

        def watch(number, layer):
            norm, projections, output, second_norm = self.parts(layer)
            streams = []

            def project(letters, module):
                def own(place, letter, head):
                    whole = module.forward(norm.forward(read(f"dec.{number}.{head}:{letter}", streams[0])))
                    return whole.chunk(len(letters) * self.heads, -1)[place * self.heads + head]

                return torch.cat([own(*entry, head) for entry in enumerate(letters) for head in range(self.heads)], -1)

            def write(_, inputs):
                for head, own in enumerate(torch.eye(self.heads)):
                    alone = inputs[0] * own.repeat_interleave(inputs[0].size(-1) // self.heads)
                    outputs[f"dec.{number}.{head}"] = output.forward(alone) - output.forward(0 * alone)

            def enter(_, inputs):
                streams.append(inputs[0])
                outputs.setdefault("embedding", inputs[0])

            hooks.extend([norm.register_forward_pre_hook(enter), output.register_forward_pre_hook(write)])
            name = f"dec.{number}.mlp"
            hooks.append(layer.mlp.register_forward_hook(lambda _, __, made: outputs.update({name: made})))
            if other:
                hooks.append(second_norm.register_forward_pre_hook(lambda _, inputs: read(name, inputs[0])))
                for letters, module in projections.items():
                    hooks.append(module.register_forward_hook(lambda own, *_, letters=letters: project(letters, own)))

        for number, layer in enumerate(self.layers):
            watch(number, layer)
        if other:
            hooks.append(self.norm.register_forward_pre_hook(lambda _, inputs: read("logits", inputs[0])))
        ids, right, wrong = (self.tokenizer(text + row.get(key, "")).input_ids for key in ("", "right", "wrong"))
        logits = self.model(torch.tensor([ids]), use_cache=False).logits[0, -1]
        for hook in hooks:
            hook.remove()
        return logits[right[-1]] - logits[wrong[-1]], outputs

    def patched(self, row, weight):
        with torch.no_grad():
            _, corrupted = self.run(row, row["corrupted"])
        return self.run(row, row["prompt"], corrupted, weight)[0]


class Case(unittest.TestCase):
    def table(self, rows):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "contrasts.json"
        path.write_text(json.dumps(rows))
        return path


class Edges(Case):
    def compare(self, family):
        oracle = EdgeByEdge(FIXTURES / family)
        options = ["--model", FIXTURES / family, "--steps", "0", "--size", "3", "--verify", "40"]
        ours = cli("circuit", *options, "--data", self.table(TINY))
        by_row = [cli("circuit", *options, *typed(row))["edges"][0]["estimate"] for row in TINY]
        ranks = min((0, 1), key=lambda row: abs(by_row[row] - ours["edges"][0]["estimate"]))
        ranking, held_out = TINY[ranks], TINY[1 - ranks]

        weights = defaultdict(lambda: torch.zeros((), requires_grad=True))
        clean = oracle.patched(ranking, weights.__getitem__)
        clean.backward()
        self.assertEqual(ours["all_edges"], len(weights))
        for edge in ours["edges"]:
            name = edge["edge"]
            self.assertAlmostEqual(edge["estimate"], weights[name].grad.item(), delta=2e-4, msg=name)
            if edge["measured"] is not None:
                patched = oracle.patched(ranking, lambda other, name=name: float(other == name))
                self.assertAlmostEqual(edge["measured"], (patched - clean).item(), delta=2e-4, msg=name)
        self.assertGreater(len(ours["faithfulness"]["curve"]), 2)
        for point in ours["faithfulness"]["curve"]:
            kept = {edge["edge"] for edge in ours["edges"][: point["edges"]]}
            expected = oracle.patched(held_out, lambda edge, kept=kept: float(edge not in kept))
            self.assertAlmostEqual(point["logit_difference"], expected.item(), delta=2e-4, msg=point["edges"])

    def test_estimates_patches_and_faithfulness(self):
        for family in ("gpt2", "llama", "qwen2", "qwen3"):
            with self.subTest(family):
                self.compare(family)


class KnownValues(Case):
    """Of Transformers 5.27 in fp32, with the start token."""

    def on_names(self, command, *options):
        return cli(command, *GPT2, "--start-token", "yes", *typed(NAMES), *options)

    def close(self, found, expected):
        for key, value in expected.items():
            self.assertAlmostEqual(found[key], value, delta=2e-3, msg=key)

    def test_the_lens(self):
        rows = {row["layers"]: row for row in self.on_names("lens")["rows"] if row["position"] == 14}
        differences = {layers: row["logit_difference"] for layers, row in rows.items()}
        self.close(differences, {0: -2.6021, 8: 0.8682, 9: 4.2768, 10: 14.3678, 11: 9.7527, 12: 3.3367})
        self.assertEqual([layers for layers, row in rows.items() if row["top"] == "▁Mary"], [10, 11, 12])

    def test_masks_and_the_map_by_position(self):
        effects = {"dec.5.5@10": -0.9674, "dec.5.5@-1": -0.0009, "dec.8.6@10": -0.0146, "dec.8.6@-1": -1.2710}
        effects |= {"dec.5.5@John#2": -0.9674, "dec.5.5@{wrong}#2": -0.9674}
        rows = self.on_names("patch-map", "--heads", "dec.5.5,dec.8.6", "--at", "10,-1,John#2,{wrong}#2")["rows"]
        self.close({f"{row['name']}@{row['position']}": row["effect"] for row in rows}, effects)
        effects["dec.5.5"] = -0.9695
        options = [*GPT2, "--start-token", "yes", "--data", self.table([NAMES]), "--ablation", "patch"]
        self.close({off: cli("eval", *options, "--off", off)["delta"]["logit_difference"] for off in effects}, effects)

    def test_paths(self):
        for sender, receiver, effect, direct in (
            ("dec.9.9", "logits", -1.7683, -1.9216),
            ("dec.8.6", "dec.9.9:q", -0.5549, -0.4935),
            ("dec.5.5", "dec.8.6:v", -0.7726, -0.7625),
            ("dec.8.6", "dec.9.9:k", 0, 0),
            ("dec.8.6", "dec.9.9:v", 0, 0),
        ):
            self.close(self.on_names("paths", "--from", sender, "--to", receiver), {"effect": effect})
            self.close(self.on_names("paths", "--from", sender, "--to", receiver, "--hold-mlps"), {"effect": direct})

    def test_edges(self):
        edges = ("dec.9.9>logits", "dec.8.6>dec.9.9:q", "dec.5.5>dec.8.6:v")
        for steps, estimates, from_embedding in (
            (0, (-1.8917, -0.3996, -0.7600), 2.7772),
            (5, (-2.0380, -0.1746, -0.4841), -2.9000),
            (20, (), -2.9238),
        ):
            found = self.on_names("circuit", "--steps", str(steps), "--verify", "100")
            self.close(found, {"all_edges": 32491, "embedding_estimate": from_embedding, "whole_change": -2.9230})
            self.close(
                {edge["edge"]: edge["estimate"] for edge in found["edges"]}, dict(zip(edges, estimates, strict=False))
            )
            measured = {edge["edge"]: edge["measured"] for edge in found["edges"]}
            self.close(measured, dict(zip(edges, (-1.9216, -0.4935, -0.7625), strict=True)))

    def test_wangs_heads_at_their_positions(self):
        heads = [f"{layer}.{head}" for layer in range(12) for head in range(12)]
        kept = f"{MOVERS} {OTHERS_OF_WANG}".split()
        options = [*GPT2, "--data", SAMPLES / "indirect-objects.tsv", "--limit", "100", "--ablation", "patch"]
        outside = [head for head in heads if head not in kept]
        places = dict.fromkeys(("5.5", "5.8", "5.9", "6.9", "0.1", "0.10", "3.0"), "{wrong}#2")
        places |= dict.fromkeys(("2.2", "4.11"), "{wrong}#1+1")
        elsewhere = [f"{head}@^{places.get(head, -1)}" for head in kept]
        for off, expected in ((outside, 1.6188), (outside + elsewhere, 1.5349), (heads, 0.1303)):
            found = cli("eval", *options, "--off", ",".join("dec." + head for head in off))
            self.close(found["metrics"], {"logit_difference": expected})

    def test_the_circuit_has_wangs_heads(self):
        found = cli("circuit", *GPT2, "--data", SAMPLES / "indirect-objects.tsv", "--random", "0", "--verify", "0")
        heads = {head.removeprefix("dec.") for head in found["heads"][:30]}
        self.assertLessEqual(set(MOVERS.split()), heads)
        self.assertGreaterEqual(len(heads & set(f"{MOVERS} {OTHERS_OF_WANG}".split())), 18)

    def test_behaviours(self):
        found = cli("behaviours", *GPT2, "--data", SAMPLES / "indirect-objects.tsv")
        for name, scores in {
            "induction": {(5, 5): 0.9365, (6, 9): 0.9217, (5, 1): 0.9020},
            "duplicate_token": {(3, 0): 0.6912, (0, 5): 0.6650},
            "previous_token": {(4, 11): 0.9797, (3, 7): 0.5206},
            "sink": {(5, 7): 0.9099, (8, 4): 0.9013},
            "copying": {(9, 9): 1, (9, 6): 0.9688, (10, 0): 0.9375, (10, 7): 0, (11, 10): 0},
            "suppression": {(10, 7): 1, (11, 10): 1},
        }.items():
            self.close({(layer, head): found[name]["dec"][layer][head] for layer, head in scores}, scores)

    def test_name_movers_are_no_induction_heads(self):
        roles = cli("roles", *GPT2)["roles"]
        heads = {role["head"].removeprefix("dec.") for role in roles if role["role"] == "induction"}
        self.assertLessEqual({"5.1", "5.5", "6.9", "7.2", "7.10"}, heads)
        self.assertFalse(heads & set(MOVERS.split()))
