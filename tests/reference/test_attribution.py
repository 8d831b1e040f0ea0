"""Compares each head's direct logit attribution with one read from hooks on a live Transformers."""

import json
import tempfile
import unittest
from pathlib import Path

import torch
from oracle import Oracle
from test_transformers import FIXTURES, cli

CLAIM = {"prompt": "When John and Mary went to the shops, John gave the bag to", "right": " Mary", "wrong": " John"}
PLACE = {"prompt": "We saw the man and a dog in", "right": " the", "wrong": " a"}


def frozen(norm, whole):
    """The linear map that `norm` is while its input is `whole`, without its bias."""
    centres = isinstance(norm, torch.nn.LayerNorm)
    weight = norm.weight + 1 if "Gemma" in type(norm).__name__ else norm.weight
    epsilon = getattr(norm, "variance_epsilon", None) or norm.eps

    def centred(rows):
        return rows - rows.mean(-1, keepdim=True) if centres else rows

    return lambda part: centred(part) * weight / (centred(whole).square().mean() + epsilon).sqrt()


@torch.no_grad()
def attribution(checkpoint, contrast, start_token):
    oracle = Oracle(checkpoint)
    tokenizer, body = oracle.tokenizer, oracle.model.base_model
    prompt, right, wrong = (
        tokenizer(contrast["prompt"] + answer, add_special_tokens=False).input_ids
        for answer in ("", contrast["right"], contrast["wrong"])
    )
    final = body.ln_f if hasattr(body, "ln_f") else body.norm
    inputs = {}
    for module in (final, *oracle.projections.values()):
        module.register_forward_pre_hook(lambda module, arguments: inputs.update({module: arguments[0][0, -1]}))
    oracle.model(torch.tensor([[tokenizer.bos_token_id] * start_token + prompt]))

    unembedding = oracle.model.get_output_embeddings().weight
    answer = unembedding[right[len(prompt)]] - unembedding[wrong[len(prompt)]]
    heads, scores = oracle.config.num_attention_heads, []
    for (_, layer), projection in sorted(oracle.projections.items()):
        hidden = inputs[projection]
        alone = hidden * torch.eye(heads).repeat_interleave(len(hidden) // heads, 1)
        parts = projection.forward(alone) - projection.forward(0 * alone)
        if oracle.config.model_type == "gemma3_text":
            parts = frozen(body.layers[layer].post_attention_layernorm, projection.forward(hidden))(parts)
        scores.append(frozen(final, inputs[final])(parts) @ answer)
    return torch.stack(scores), float(final.forward(inputs[final]) @ answer)


class Attribution(unittest.TestCase):
    def compare(self, checkpoint, contrast, start_token):
        data = Path(self.enterContext(tempfile.TemporaryDirectory())) / "contrasts.json"
        data.write_text(json.dumps([contrast]))
        options = ["--model", checkpoint, "--data", data, "--start-token", "yes" if start_token else "no"]
        ours = cli("heads", "--score", "dla", *options)
        scores, difference = attribution(checkpoint, contrast, start_token)
        torch.testing.assert_close(torch.tensor(ours["scores"]["dec"]), scores, atol=1e-3, rtol=0)
        self.assertAlmostEqual(ours["logit_difference"], difference, delta=1e-3)
        return ours

    def test_each_family(self):
        for family in ("gpt2", "llama", "qwen2", "qwen3", "gemma3"):
            with self.subTest(family):
                self.compare(FIXTURES / family, PLACE, start_token=False)

    def test_gpt2s_name_movers(self):
        ours = self.compare("openai-community/gpt2", CLAIM, start_token=True)
        for (layer, head), part in {(9, 9): 1.9841, (9, 6): 1.6255, (10, 7): -1.3990, (11, 1): -0.8906}.items():
            self.assertAlmostEqual(ours["scores"]["dec"][layer][head], part, delta=2e-3)
        parts = {"all_heads": 3.7204, "feed_forwards": 0.9536, "embedding": -0.0109, "norm_biases": -1.2961}
        for name, part in {**parts, "output_biases": -0.0303, "logit_difference": 3.3367}.items():
            self.assertAlmostEqual(ours[name], part, delta=2e-3, msg=name)

    def test_grouped_keys_and_rms_norm(self):
        ours = self.compare("HuggingFaceTB/SmolLM2-135M-Instruct", CLAIM, start_token=False)
        self.assertAlmostEqual(ours["scores"]["dec"][23][3], 2.1803, delta=2e-3)
        self.assertAlmostEqual(ours["logit_difference"], 4.3595, delta=2e-3)
