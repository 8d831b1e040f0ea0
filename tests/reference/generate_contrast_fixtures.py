"""Rewrites tests/fixtures/contrasts.json: Transformers' answers on prompt contrasts, for the tiny language models.

A causal model's logit difference is taken as that of two whole texts' log-probabilities, and a masked model's answer
is found by character offsets, so neither rests on the engine's way of finding an answer's tokens.
"""

import collections
import contextlib

import torch
from attnlrp import attnlrp
from generate_fixtures import FIXTURES, mask_for, write_json
from oracle import Oracle, by_head
from relevance import Sweep

# A model, and whether it reads its start token; None leaves that to its tokenizer.
CASES = [
    ("gpt2", None),
    ("gpt2", True),
    ("llama", None),
    ("llama", False),
    ("qwen3", None),
    ("gemma3", None),
    ("bert-mlm", None),
    ("roberta-mlm", None),
    ("modernbert-mlm", None),
]
# The prompt, the answers, the corrupted prompt, and the text between a prompt and an answer when they are joined.
ROWS = [
    ("We saw the man and a dog in", "the", "a", "We saw the dog and a man in", " "),
    ("She gave my book to her at ", "a", "the", "She gave her book to my at ", ""),
    ("It is cold but not wet", " and", " to", "It is wet but not cold", ""),
    ("They left the town for the sea", "yesterday", "in", "They left the sea for the town", " "),
    ("The old and young met at the", "station", "harbour", "The young and old met at the", " "),
    ("He put the red on the blue", "table top", "table leg", "He put the blue on the red", " "),
]
ENDING = " once more."

Reading = collections.namedtuple("Reading", "ids rows targets")


class Contrasts:
    def __init__(self, family, reads_start):
        self.oracle = Oracle(FIXTURES / family)
        self.tokenizer, self.reads_start = self.oracle.tokenizer, reads_start
        self.is_masked = self.oracle.task == "MASKED_LM"
        self.off = mask_for(self.oracle)
        self.donors = self.record_donors()

    def stored(self, row):
        prompt, right, wrong, corrupted, _ = row
        if self.is_masked:
            prompt, corrupted = (f"{text.strip()} {self.tokenizer.mask_token}{ENDING}" for text in (prompt, corrupted))
        return {"prompt": prompt, "right": right, "wrong": wrong, "corrupted": corrupted}

    def read(self, before, answer):
        if self.is_masked:
            encoded = self.tokenizer(before + answer + ENDING, return_offsets_mapping=True)
            first, last = len(before.rstrip()), len(before + answer)
            rows = [row for row, (_, end) in enumerate(encoded.offset_mapping) if first < end <= last]
            ids = [self.tokenizer.mask_token_id if row in rows else id for row, id in enumerate(encoded.input_ids)]
            return Reading(ids, rows, [encoded.input_ids[row] for row in rows])
        ids = self.tokenizer(before + answer, add_special_tokens=self.reads_start is None).input_ids
        ids = [self.tokenizer.bos_token_id, *ids] if self.reads_start else ids
        return Reading(ids[:-1], list(range(len(ids) - 1)), ids[1:])

    def readings(self, row, column=0):
        return [self.read(row[column] + row[4], answer) for answer in row[1:3]]

    def log_probabilities(self, reading):
        return self.oracle.model(torch.tensor([reading.ids])).logits[0, reading.rows].log_softmax(1)

    @contextlib.contextmanager
    def ablated(self, kind, corrupted):
        if kind != "patch":
            with self.oracle.gated(self.off if kind == "zero" else ""):
                yield
            return
        with self.oracle.gated(self.off) as gates:
            pass
        donors = self.donors[tuple(corrupted.ids)]

        def hook_for(layer):
            is_on = gates[layer].repeat_interleave(donors[layer].shape[-1] // len(gates[layer])).bool()
            return lambda _, inputs: torch.where(is_on, inputs[0], donors[layer])

        modules = self.oracle.projections.items()
        hooks = [module.register_forward_pre_hook(hook_for(layer), prepend=True) for layer, module in modules]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()

    @torch.no_grad()
    def record_donors(self):
        donors = {}
        for reading in (reading for row in ROWS for reading in self.readings(row, 3)):
            with self.oracle.head_outputs() as outputs:
                self.log_probabilities(reading)
            donors[tuple(reading.ids)] = dict(outputs)
        return donors

    def both(self, row, kind):
        """The log-probabilities at the rows of the right answer's reading, and of the wrong one's."""
        found = []
        for reading, corrupted in zip(self.readings(row), self.readings(row, 3), strict=True):
            with self.ablated(kind, corrupted):
                found.append(self.log_probabilities(reading))
        return found

    def difference(self, row, kind):
        pairs = zip(self.both(row, kind), self.readings(row), strict=True)
        right, wrong = (found[range(len(found)), reading.targets].double().sum() for found, reading in pairs)
        return right - wrong

    def first_difference(self, row):
        right, wrong = self.readings(row)
        return next(index for index, token in enumerate(right.targets) if token != wrong.targets[index])

    @torch.no_grad()
    def metrics(self, kind):
        differences = torch.stack([self.difference(row, kind) for row in ROWS])
        dense, own = (
            torch.stack([self.both(row, which)[0][self.first_difference(row)] for row in ROWS]).double()
            for which in ("dense", kind)
        )
        return {
            "logit_difference": differences.mean().item(),
            "accuracy": 100 * (differences > 0).double().mean().item(),
            "agreement": 100 * (dense.argmax(1) == own.argmax(1)).double().mean().item(),
            "kl": (dense.exp() * (dense - own)).sum(1).mean().item(),
        }

    def importance(self, kind):
        self.oracle.model.requires_grad_()
        sentences, tokens = collections.defaultdict(list), collections.defaultdict(list)
        for row in ROWS:
            with self.oracle.head_outputs() as outputs:
                difference = self.difference(row, kind)
            right_ids, wrong_ids = (reading.ids for reading in self.readings(row))
            shared = max(
                size for size in range(min(len(right_ids), len(wrong_ids)) + 1) if right_ids[:size] == wrong_ids[:size]
            )
            for layer, (right, wrong) in self.oracle.gate_gradients(difference, outputs).items():
                sentences[layer].append(right.sum(0) + wrong.sum(0))
                tokens[layer] += [right[:shared] + wrong[:shared], right[shared:], wrong[shared:]]
        return {
            "importance": {layer: torch.stack(values).abs().mean(0) for layer, values in sentences.items()},
            "guess": {layer: -torch.stack(values).mean(0) for layer, values in sentences.items()},
            "token_importance": {layer: torch.cat(values).abs().mean(0) for layer, values in tokens.items()},
        }

    @torch.no_grad()
    def relevance(self):
        shares = collections.defaultdict(list)
        for row in ROWS:
            (right, wrong), index = self.readings(row), self.first_difference(row)
            sweep = Sweep(self.oracle, {"input_ids": torch.tensor([right.ids])})
            for layer, share in sweep.run(right.rows[index], (right.targets[index], wrong.targets[index])).items():
                shares[layer].append(share)
        return {layer: torch.stack(values).mean(0) for layer, values in shares.items()}

    def scores(self, kind):
        scores = self.importance(kind)
        scores["attnlrp"], scores["signed_attnlrp"] = attnlrp(
            self.oracle, ROWS, lambda row: [self.difference(row, kind)]
        )
        if kind == "dense":
            scores["lrp"] = self.relevance()
        return {name: by_head(values) for name, values in scores.items()}

    def describe(self):
        return {
            "rows": [self.stored(row) for row in ROWS],
            "off": self.off,
            "metrics": {kind: self.metrics(kind) for kind in ("dense", "zero", "patch")},
            "scores": {kind: self.scores(kind) for kind in ("dense", "patch")},
        }


def main():
    names = {None: "", True: " with start token", False: " without start token"}
    cases = {family + names[start]: Contrasts(family, start).describe() for family, start in CASES}
    write_json(FIXTURES / "contrasts.json", cases)


if __name__ == "__main__":
    main()
