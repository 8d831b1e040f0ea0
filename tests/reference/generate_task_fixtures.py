"""Rewrites tests/fixtures/tasks: tiny models, test sets, and what the libraries that define each task make of them.

A case in answers.json has a command's arguments, and by JSON pointer what it must print, within an absolute tolerance.
test_tasks.py puts the same oracles to real models.
"""

import contextlib
import csv
import io
import json
import logging
import random
import shutil
import tempfile
from pathlib import Path
from statistics import fmean

import datasets
import lm_eval.evaluator
import lm_eval.tasks
import sacrebleu
import scipy.stats
import seqeval.metrics
import sklearn.metrics
import torch
import transformers
from attnlrp import attnlrp
from generate_fixtures import FIXTURES, ROOT, sample_rows
from lm_eval.api.task import ConfigurableTask
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks._yaml_loader import load_yaml
from oracle import DECODERS, PROJECTION, Oracle, scrambled, task_of
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.cross_encoder.evaluation import CrossEncoderRerankingEvaluator
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.sentence_transformer.evaluation import RerankingEvaluator
from tiny_models import DEBERTA, ROBERTA, SINGLE_STACK, WRITERS, writer
from torch.nn import functional

TASKS = FIXTURES / "tasks"
ARC, PIQA, HELLASWAG = "arc/arc_easy", "piqa/piqa", "hellaswag/hellaswag"
MMLU, BLIMP, LAMBADA = "mmlu/default/mmlu_astronomy", "blimp/causative", "lambada/lambada_openai"
ROWS, SCORED_ROWS, NEW_TOKENS = 40, 6, 12
ENCODER_MASK, DECODER_MASK = "enc.0.1,enc.1.*,enc.2.3", "dec.0.1,dec.1.*,dec.2.3"
TAGS = ["O", *(f"{place}-{kind}" for kind in ("PER", "ORG", "LOC") for place in "BI")]
POOLINGS = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")
TEMPLATE = """\
{% if messages[0].role != 'system' %}
<|im_start|>system
Be brief.<|im_end|>
{% endif %}
{% for message in messages %}
<|im_start|>{{ message.role }}
OPENING{{ message.content | trim }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}
"""
# As in Qwen3, so that no turn's rendering begins the next one's.
LAST_TURN_OPENING = "{{ '<think></think>' if loop.last and message.role == 'assistant' else '' }}"

logging.getLogger("lm_eval").setLevel(logging.ERROR)


def read_rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return path


def read_conll(path):
    sentences = [[line.split("\t") for line in block.split("\n")] for block in path.read_text().strip().split("\n\n")]
    return [{"tokens": [word for word, _ in pairs], "ner_tags": [tag for _, tag in pairs]} for pairs in sentences]


def against_dense(dense, masked):
    """Both have a tensor of logits for each prediction."""
    pairs = [(a.double().log_softmax(-1), b.double().log_softmax(-1)) for a, b in zip(dense, masked, strict=True)]
    return {
        "agreement": 100 * fmean(torch.equal(a.argmax(-1), b.argmax(-1)) for a, b in pairs),
        "kl": fmean(functional.kl_div(b, a, reduction="sum", log_target=True).item() for a, b in pairs),
    }


class TaskOracle(Oracle):
    """The gates and head scores of Oracle, on a model that another library has loaded."""

    def __init__(self, model):
        self.model, self.config = model.eval(), model.config.get_text_config()
        kind = "dec" if model.config.model_type in DECODERS else "enc"
        found = ((PROJECTION.search(name), module) for name, module in model.named_modules())
        self.projections = {(kind, int(match[1])): module for match, module in found if match}

    @torch.no_grad()
    def measure(self, rows, off):
        """The dense model's metrics, and the masked one's with those that compare the two."""
        dense, dense_outputs = self.metrics(rows)
        with self.gated(off):
            masked, masked_outputs = self.metrics(rows)
        return dense, masked | self.compare(dense_outputs, masked_outputs)

    def compare(self, dense, masked):
        return against_dense(dense, masked)

    def explained(self, example):
        """The numbers whose relevance AttnLRP averages."""
        return self.predict(example)[0].amax(1)


class Harness(TaskOracle):
    """lm-eval's evaluator and its own definition of a task, on local rows."""

    def __init__(self, oracle, task, shots=(), chat=False, system=None, max_length=None):
        super().__init__(oracle.model)
        self.harness = HFLM(oracle.model, tokenizer=oracle.tokenizer, max_length=max_length, batch_size=4)
        self.name, self.shots, self.chat, self.system = task, list(shots), chat, system

    def evaluate(self, rows):
        splits = {"test": rows, "dev": self.shots or rows}
        config = load_yaml(Path(lm_eval.tasks.__file__).parent / f"{self.name}.yaml") | {
            "custom_dataset": lambda **_: {name: datasets.Dataset.from_list(own) for name, own in splits.items()},
            "training_split": None,
            "validation_split": None,
            "test_split": "test",
            "fewshot_split": "dev",
            "fewshot_config": {"sampler": "first_n"},
            "num_fewshot": len(self.shots),
        }
        options = {"apply_chat_template": self.chat, "system_instruction": self.system, "bootstrap_iters": 0}
        # The default of its command line.
        options["fewshot_as_multiturn"] = self.chat
        # Its progress bars cannot be switched off.
        with contextlib.redirect_stderr(io.StringIO()):
            report = lm_eval.evaluator.evaluate(
                self.harness, {config["task"]: ConfigurableTask(config=config)}, **options
            )
        return report["results"][config["task"]], report["samples"][config["task"]]

    def metrics(self, rows):
        results, samples = self.evaluate(rows)
        sums = [torch.tensor([value for value, _ in sample["filtered_resps"]]).double() for sample in samples]
        metrics = {"accuracy": 100 * results["acc,none"]}
        if self.name == LAMBADA:
            metrics |= {"perplexity": results["perplexity,none"], "loss": -torch.cat(sums).mean().item()}
            return metrics, [self.answer_logits(*sample["arguments"][0])[0] for sample in samples]
        if self.name == BLIMP:
            return metrics | {"logit_difference": fmean(good - bad for good, bad in sums)}, sums
        if "acc_norm,none" in results:
            metrics["accuracy_norm"] = 100 * results["acc_norm,none"]
        losses = [-own.log_softmax(0)[int(sample["target"])] for own, sample in zip(sums, samples, strict=True)]
        return metrics | {"loss": fmean(losses)}, sums

    def compare(self, dense, masked):
        return {} if self.name == BLIMP else against_dense(dense, masked)

    def answer_logits(self, context, answer):
        if context:
            given, scored = self.harness._encode_pair(context, answer)
        else:
            given, scored = [self.harness.prefix_token_id], self.harness.tok_encode(answer, add_special_tokens=False)
        return self.model(torch.tensor([given + scored[:-1]])).logits[0, -len(scored) :], torch.tensor(scored)

    def log_likelihoods(self, sample):
        answers = (self.answer_logits(*request) for request in sample["arguments"])
        return torch.stack([-functional.cross_entropy(*answer, reduction="sum") for answer in answers])

    def scored_examples(self, rows):
        return self.evaluate(rows)[1]

    def summed_loss(self, sample):
        sums = self.log_likelihoods(sample)
        if self.name in (BLIMP, LAMBADA):
            return sums[1:].sum() - sums[0], 1
        return -sums.log_softmax(0)[int(sample["target"])], 1

    def explained(self, sample):
        if self.name == BLIMP:
            return [-self.summed_loss(sample)[0]]
        right = sample["arguments"][0 if self.name == LAMBADA else int(sample["target"])]
        return self.answer_logits(*right)[0].amax(1)


class Speaker(TaskOracle):
    """Transformers' chat templates and generate(). Without a template, `joint` stands between the turns."""

    def __init__(self, oracle, joint=None, system=None, max_length=None, new_tokens=0):
        super().__init__(oracle.model)
        self.tokenizer, self.joint, self.system = oracle.tokenizer, joint, system
        self.max_length, self.new_tokens = max_length, new_tokens
        stops = oracle.model.generation_config.eos_token_id
        self.stops = stops if isinstance(stops, list) else [stops]

    def ids(self, messages, asks_for_reply):
        if self.joint is not None:
            ending = self.joint.strip(" ") if asks_for_reply else ""
            return self.tokenizer(self.joint.join(message["content"] for message in messages) + ending).input_ids
        opening = [{"role": "system", "content": self.system}] if self.system else []
        return self.tokenizer.apply_chat_template(opening + messages, add_generation_prompt=asks_for_reply).input_ids

    def continuation(self, messages):
        prompt = torch.tensor([self.ids(messages, True)])
        options = {"attention_mask": torch.ones_like(prompt), "max_new_tokens": self.new_tokens, "do_sample": False}
        return self.model.generate(prompt, **options)[0, prompt.shape[1] :].tolist()

    def reply(self, messages):
        text = self.tokenizer.decode(self.continuation(messages), skip_special_tokens=True)
        return (text if self.joint is None else text.lstrip(" \n").split("\n")[0]).strip(" \t\r\n")

    def predict(self, messages):
        """Each answer is read as the last turn, up to and including its stop token."""
        logits, targets = [], []
        for turn in (turn for turn, message in enumerate(messages) if message["role"] == "assistant"):
            prompt, ids = self.ids(messages[:turn], True), self.ids(messages[: turn + 1], False)
            assert ids[: len(prompt)] == prompt
            end = next((place + 1 for place in range(len(prompt), len(ids)) if ids[place] in self.stops), len(ids))
            kept = ids[:end][-(self.max_length or end) :]
            count = min(end - len(prompt), len(kept) - 1)
            logits.append(self.model(torch.tensor([kept[:-1]])).logits[0, -count:])
            targets += kept[-count:]
        return torch.cat(logits), torch.tensor(targets)

    def metrics(self, conversations):
        logits, targets = map(torch.cat, zip(*map(self.predict, conversations), strict=True))
        loss = functional.cross_entropy(logits.double(), targets)
        metrics = {"loss": loss.item(), "perplexity": loss.exp().item()}
        if self.new_tokens:
            replies = [self.reply(messages[:-1]) for messages in conversations]
            answers = [messages[-1]["content"] for messages in conversations]
            metrics["exact_match"] = 100 * sklearn.metrics.accuracy_score(answers, replies)
            metrics["chrf"] = sacrebleu.corpus_chrf(replies, [answers]).score
        return metrics, logits


def passages_of(row):
    """The query, its passages and their grades. A scored pair is a query with one passage."""
    if "positive" in row:
        grades = [1] * len(row["positive"]) + [0] * len(row["negative"])
        return row["query"], row["positive"] + row["negative"], grades
    if "passages" in row:
        return row["query"], row["passages"]["passage_text"], row["passages"]["is_selected"]
    return row["sentence1"], [row["sentence2"]], [float(row["score"])]


class Scorer(TaskOracle):
    """What embedders and rerankers share: a number for each passage."""

    def metrics(self, rows):
        values, outputs = zip(*(self.values(row) for row in rows), strict=True)
        grades = [passages_of(row)[2] for row in rows]
        columns = sum(values, []), sum(grades, [])
        metrics = {"pearson": scipy.stats.pearsonr(*columns)[0], "spearman": scipy.stats.spearmanr(*columns)[0]}
        if "positive" in rows[0]:
            report = self.evaluator(rows, write_csv=False)(self.library)
            metrics |= {"ndcg_at_10": report["ndcg@10"], "mrr_at_10": report["mrr@10"]}
        elif "passages" in rows[0]:
            queries = zip(grades, values, strict=True)
            metrics["ndcg_at_10"] = fmean(sklearn.metrics.ndcg_score([a], [b], k=10) for a, b in queries)
        return metrics, outputs

    def lead(self, row, is_relevance):
        """A pair's number, or the lead of the relevant passages over the others."""
        values, grades = self.traced_values(row, is_relevance), passages_of(row)[2]
        if len(grades) == 1:
            return values[0]
        weights = torch.tensor(grades) - fmean(grades)
        return (values * weights / weights.clamp(min=0).sum()).sum()

    def summed_loss(self, row):
        return self.lead(row, is_relevance=False), 1

    def explained(self, row):
        return [self.lead(row, is_relevance=True)]


class Embedder(Scorer):
    evaluator = RerankingEvaluator

    def __init__(self, checkpoint, prefix=None, max_length=None):
        options = {"dtype": torch.float32, "attn_implementation": "eager"}
        self.library = SentenceTransformer(str(checkpoint), device="cpu", model_kwargs=options).eval()
        self.library.max_seq_length = max_length or self.library.max_seq_length
        self.prefix, self.prompt = prefix, prefix or self.library.prompts.get(self.library.default_prompt_name)
        super().__init__(self.library[0].model)

    def embed(self, texts):
        return self.library.encode(texts, prompt=self.prompt, convert_to_tensor=True).double()

    def values(self, row):
        query, passages, _ = passages_of(row)
        if "query" in row:
            first = self.library.encode_query([query], prompt=self.prefix, convert_to_tensor=True)
            embeddings = torch.cat([first, self.library.encode_document(passages, convert_to_tensor=True)]).double()
        else:
            embeddings = self.embed([query, *passages])
        return torch.cosine_similarity(embeddings[:1], embeddings[1:]).tolist(), embeddings

    def metrics(self, rows):
        return super().metrics(rows) if "text" not in rows[0] else ({}, [self.embed([row["text"]]) for row in rows])

    def compare(self, dense, masked):
        return {"cosine": fmean(torch.cosine_similarity(a, b).mean() for a, b in zip(dense, masked, strict=True))}

    def unit(self, text, prompt, is_relevance):
        features = self.library.preprocess([text], prompt=prompt)
        for module in self.library:
            features = features if isinstance(module, modules.Normalize) else module(features)
        embedding = features["sentence_embedding"][0]
        return embedding / (embedding.norm().detach() if is_relevance else embedding.norm())

    def traced_values(self, row, is_relevance):
        query, passages, _ = passages_of(row)
        prompts = [self.library.prompts[role] if "query" in row else self.prompt for role in ("query", "document")]
        first = self.unit(query, prompts[0], is_relevance)
        return torch.stack([(first * self.unit(passage, prompts[1], is_relevance)).sum() for passage in passages])

    def lead(self, row, is_relevance):
        if "text" not in row:
            return super().lead(row, is_relevance)
        unit, key = self.unit(row["text"], self.prompt, is_relevance), 0
        for token in self.library.preprocess([row["text"]], prompt=self.prompt)["input_ids"][0].tolist():
            key = scrambled(key ^ token)
        seeded = torch.tensor([1 - 2 * (scrambled(key + place) % 2) for place in range(len(unit))])
        return (unit * (unit.detach() if is_relevance else seeded)).sum()


class Reranker(Scorer):
    evaluator = CrossEncoderRerankingEvaluator

    def __init__(self, checkpoint, max_length=None):
        options = {"dtype": torch.float32, "attn_implementation": "eager"}
        self.library = CrossEncoder(str(checkpoint), device="cpu", max_length=max_length, model_kwargs=options)
        super().__init__(self.library.model)

    def values(self, row):
        query, passages, _ = passages_of(row)
        scores = self.library.predict([(query, passage) for passage in passages], convert_to_tensor=True)
        return scores.tolist(), scores.double()

    def compare(self, dense, masked):
        return {"shift": fmean((a - b).abs().mean() for a, b in zip(dense, masked, strict=True))}

    def traced_values(self, row, _is_relevance):
        query, passages, _ = passages_of(row)
        pairs = (self.library.tokenizer(query, passage, return_tensors="pt") for passage in passages)
        return torch.cat([self.model(**pair).logits[0] for pair in pairs])


class Tagger(TaskOracle):
    """`names` has the data's tag for each output."""

    def __init__(self, checkpoint, names=None, max_length=None):
        options = {"dtype": torch.float32, "attn_implementation": "eager"}
        super().__init__(transformers.AutoModelForTokenClassification.from_pretrained(checkpoint, **options))
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
        self.names, self.max_length = names or list(self.config.id2label.values()), max_length

    def predict(self, row):
        cut = {"truncation": True, "max_length": self.max_length} if self.max_length else {}
        inputs = self.tokenizer(row["tokens"], is_split_into_words=True, return_tensors="pt", **cut)
        words = sorted(set(inputs.word_ids()) - {None})
        tags = [tag if tag in self.names else "O" for tag in row["ner_tags"][: len(words)]]
        logits = self.model(**inputs).logits[0, [inputs.word_ids().index(word) for word in words]]
        return logits, torch.tensor([self.names.index(tag) for tag in tags])

    def tags(self, logits):
        return [self.names[output] for output in logits.argmax(1)]

    def metrics(self, rows):
        logits, targets = zip(*map(self.predict, rows), strict=True)
        found = [self.tags(own) for own in logits]
        true = [row["ner_tags"][: len(tags)] for row, tags in zip(rows, found, strict=True)]
        return {
            "entity_f1": 100 * seqeval.metrics.f1_score(true, found),
            "accuracy": 100 * seqeval.metrics.accuracy_score(true, found),
            "loss": functional.cross_entropy(torch.cat(logits), torch.cat(targets)).item(),
        }, torch.cat(logits)


def write_embedder(name, write_encoder, later_modules, max_length, **settings):
    with tempfile.TemporaryDirectory() as scratch:
        write_encoder(Path(scratch))
        encoder = modules.Transformer(scratch, max_seq_length=max_length)
        embedder = SentenceTransformer(modules=[encoder, *later_modules], device="cpu", **settings)
        embedder.half().save(str(TASKS / name), create_model_card=False)


def write_reranker(name, write_classifier, activation):
    with tempfile.TemporaryDirectory() as scratch:
        write_classifier(Path(scratch))
        CrossEncoder(scratch, device="cpu", activation_fn=activation).save(str(TASKS / name), create_model_card=False)


def write_chat_model(name, opening, **settings):
    model = transformers.AutoModelForCausalLM.from_pretrained(FIXTURES / "qwen2")
    tokenizer = transformers.AutoTokenizer.from_pretrained(FIXTURES / "qwen2")
    tokenizer.chat_template = TEMPLATE.replace("OPENING", opening)
    stops = tokenizer.convert_tokens_to_ids(["<|endoftext|>", "<|im_end|>"])
    model.generation_config = transformers.GenerationConfig(eos_token_id=stops, pad_token_id=stops[0], **settings)
    model.save_pretrained(TASKS / name)
    tokenizer.save_pretrained(TASKS / name)


def write_models():
    english, german = map(list, zip(*sample_rows("english-german.tsv"), strict=True))

    def tiny(class_name, tokenizer_name, **settings):
        return lambda folder: writer(class_name, tokenizer_name, **settings)(folder, english, german)

    bert = SINGLE_STACK | {"max_position_embeddings": 160}
    torch.manual_seed(0)
    dense = [modules.Dense(6 * 24, 20), modules.Dense(20, 12, bias=False, activation_function=torch.nn.Identity())]
    write_embedder(
        "bert-embedder", tiny("BertModel", "wordpiece", **bert), [modules.Pooling(24, POOLINGS), *dense], 128
    )
    mpnet = tiny("MPNetModel", "mpnet", **bert)
    write_embedder("mpnet-embedder", mpnet, [modules.Pooling(24, "mean"), modules.Normalize()], 24)
    decoder = tiny("Qwen3Model", "qwen2", **SINGLE_STACK, num_key_value_heads=2, head_dim=8)
    prompts = {"similar": "Find the like of: ", "query": "Question: ", "document": "Passage: "}
    pooling = modules.Pooling(24, "lasttoken")
    write_embedder("qwen3-embedder", decoder, [pooling], 128, prompts=prompts, default_prompt_name="similar")

    classifier = tiny("BertForSequenceClassification", "wordpiece", **bert, num_labels=1)
    write_reranker("bert-reranker", classifier, torch.nn.Identity())
    deberta = bert | DEBERTA | {"position_biased_input": False, "norm_rel_ebd": "layer_norm", "pooler_hidden_size": 24}
    classifier = tiny("DebertaV2ForSequenceClassification", "deberta", **deberta, num_labels=1)
    write_reranker("deberta-reranker", classifier, torch.nn.Sigmoid())

    for family, tokenizer_name, settings in (("Bert", "wordpiece", bert), ("Roberta", "roberta", ROBERTA)):
        folder = TASKS / f"{family.lower()}-tagger"
        folder.mkdir()
        tiny(f"{family}ForTokenClassification", tokenizer_name, **settings, id2label=dict(enumerate(TAGS)))(folder)
    # A byte-level tagger is trained, and so saved, with a space before each word.
    transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True).save_pretrained(folder)

    write_chat_model("qwen2-chat", "", do_sample=True, temperature=0.7, top_k=20, repetition_penalty=1.3)
    write_chat_model("qwen2-thinking", LAST_TURN_OPENING)


def sample(name):
    return read_rows(ROOT / "resources/samples" / name)[:ROWS]


def write_table(name, rows, **dialect):
    with (TASKS / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n", **dialect).writerows(rows)


def write_conll(name, rows):
    sentences = (zip(row["tokens"], row["ner_tags"], strict=True) for row in rows)
    (TASKS / name).write_text("\n".join("".join(f"{word}\t{tag}\n" for word, tag in pairs) for pairs in sentences))


def table_of(scores, gates):
    """A head that is off has no score."""
    rows = (zip(values.tolist(), gates[layer], strict=True) for layer, values in scores.items())
    return [[value if gate else None for value, gate in row] for row in rows]


class Cases(list):
    def add(self, name, arguments, expected, tolerance):
        self.append(
            {"name": name, "arguments": list(map(str, arguments)), "expected": expected, "tolerance": tolerance}
        )

    def add_metrics(self, name, oracle, rows, model, data, *options):
        off = DECODER_MASK if ("dec", 0) in oracle.projections else ENCODER_MASK
        dense, masked = oracle.measure(rows, off)
        # A random model's perplexity is in the hundreds, and needs a tolerance of its own.
        for suffix, names in (("", masked.keys() - {"perplexity"}), (", perplexity", masked.keys() & {"perplexity"})):
            expected = {f"/metrics/{key}": masked[key] for key in sorted(names)}
            expected |= {f"/baseline/{key}": dense[key] for key in sorted(names & dense.keys())}
            if names:
                arguments = ["eval", "--model", model, "--data", f"tasks/{data}", "--off", off, *options]
                tolerance = 1e-4 * (max(expected.values()) if suffix else 1)
                arguments += ["--metrics", ",".join(sorted(names))]
                self.add(name + suffix, arguments, {"/examples": len(rows), **expected}, tolerance)

    def add_scores(self, name, oracle, rows, model, data, scores=("importance", "attnlrp")):
        kind, rows = next(iter(oracle.projections))[0], rows[:SCORED_ROWS]
        examples = oracle.scored_examples(rows) if isinstance(oracle, Harness) else rows
        for score, off in ((score, off) for score in scores for off in ("", f"{kind}.0.1,{kind}.1.2")):
            with oracle.gated(off) as gates:
                if score == "importance":
                    maps = {"scores": oracle.importance(examples, gates)}
                else:
                    relevance = attnlrp(oracle, examples, oracle.explained)
                    maps = dict(zip(("scores", "signed"), relevance, strict=True))
            expected = {f"/{key}/{kind}": table_of(layers, gates) for key, layers in maps.items()}
            arguments = ["heads", "--score", score, "--raw", "--model", model, "--data", f"tasks/{data}"]
            arguments += ["--limit", len(rows), *(["--off", off] if off else [])]
            tolerance = 5e-4 * max(values.max().item() for values in maps["scores"].values())
            self.add(f"{score} of {name}{', masked' if off else ''}", arguments, expected, tolerance)

    def add_reply(self, name, speaker, model, text, *options):
        expected = {"/prompt_tokens": len(speaker.ids([{"role": "user", "content": text}], True))}
        for prefix, off in (("/baseline_", ""), ("/", DECODER_MASK)):
            with speaker.gated(off):
                ids = speaker.continuation([{"role": "user", "content": text}])
            expected[prefix + "ids"] = ids
            expected[prefix + "output"] = speaker.tokenizer.decode(ids, skip_special_tokens=True)
            expected[prefix + "capped"] = ids[-1] not in speaker.stops
        arguments = ["generate", "--model", model, "--text", text, "--off", DECODER_MASK, *options]
        self.add(name, [*arguments, "--max-new-tokens", speaker.new_tokens], expected, 0)


def add_questions(cases):
    questions = read_rows(ROOT / "resources/samples/questions.jsonl")
    questions, solved = questions[:ROWS], questions[-3:]
    plain = [(row["question"], row["choices"]["text"], "ABCD".index(row["answerKey"])) for row in questions]
    for row, (_, choices, answer) in list(zip(questions, plain, strict=True))[::4]:
        # ARC has rows with five choices and with numbered labels. Bytes and code points differ in the fifth.
        row["choices"], row["answerKey"] = {"text": [*choices, "déjà vu"], "label": list("12345")}, str(answer + 1)
    write_rows(TASKS / "arc.jsonl", questions)
    write_rows(TASKS / "arc-solved.jsonl", solved)
    gpt2, llama, chat = Oracle(FIXTURES / "gpt2"), Oracle(FIXTURES / "llama"), Oracle(TASKS / "qwen2-chat")
    for family in ("gpt2", "llama", "gemma2", "phi3"):
        cases.add_metrics(f"ARC, {family}", Harness(Oracle(FIXTURES / family), ARC), questions, family, "arc.jsonl")
    arc, shots = ("llama", "arc.jsonl"), ("--shots", 2, "--shots-from", "tasks/arc-solved.jsonl")
    cases.add_metrics("ARC, own shots", Harness(llama, ARC, questions[:2]), questions[2:], *arc, "--shots", 2)
    cases.add_metrics("ARC, shots from a file", Harness(llama, ARC, solved[:2]), questions, *arc, *shots)
    cases.add_metrics("ARC, cut", Harness(llama, ARC, max_length=32), questions, *arc, "--max-length", 32)
    cases.add_metrics(
        "ARC, shots past the limit", Harness(gpt2, ARC, solved[:2]), questions, "gpt2", "arc.jsonl", *shots
    )
    cases.add_scores("choices", Harness(llama, ARC), questions, *arc)
    arc = "tasks/qwen2-chat", "arc.jsonl", "--chat", "yes"
    cases.add_metrics("ARC, chat", Harness(chat, ARC, chat=True), questions, *arc)
    harness = Harness(chat, ARC, solved[:2], chat=True, system="Choose well.")
    cases.add_metrics("ARC, chat with a system and shots", harness, questions, *arc, *shots, "--system", harness.system)

    goals = [{"goal": goal, "sol1": own[right // 2 * 2], "sol2": own[right // 2 * 2 + 1]} for goal, own, right in plain]
    write_rows(TASKS / "piqa.jsonl", goals)
    write_table("piqa-labels.lst", [[right % 2] for *_, right in plain])
    goals = [goal | {"label": right % 2} for goal, (*_, right) in zip(goals, plain, strict=True)]
    cases.add_metrics("PIQA", Harness(gpt2, PIQA), goals, "gpt2", "piqa.jsonl", "--ref", "tasks/piqa-labels.lst")

    write_table("astronomy_test.csv", [[f"{question} ", *own, "ABCD"[right]] for question, own, right in plain])
    rows = [{"question": f"{text} ", "subject": "astronomy", "choices": own, "answer": at} for text, own, at in plain]
    write_rows(TASKS / "mmlu.jsonl", rows)
    letters = "--task", "letters"
    cases.add_metrics("MMLU", Harness(llama, MMLU), rows, "llama", "astronomy_test.csv", *letters)
    harness = Harness(llama, MMLU, rows[:2])
    cases.add_metrics("MMLU, shots", harness, rows[2:], "llama", "mmlu.jsonl", *letters, "--shots", 2)
    mmlu = "tasks/qwen2-chat", "mmlu.jsonl", *letters, "--chat", "yes"
    cases.add_metrics("MMLU, chat", Harness(chat, MMLU, chat=True), rows, *mmlu)
    harness = Harness(chat, MMLU, rows[:2], chat=True, system="Choose well.")
    options = "--shots", 2, "--system", harness.system
    cases.add_metrics("MMLU, chat with a system and shots", harness, rows[2:], *mmlu, *options)

    marks = ["[header] {} [title] Think.", "{}  [step] Look   closely.", " {} [substeps] [a [b] c]", "{} [ open"]
    stories = [
        {
            "activity_label": "Quiz",
            "ctx_a": marks[index % 4].format(question),
            "ctx_b": ("the Answer IS", "", "élan says")[index % 3],
            "endings": [marks[(index + place) % 4].format(choice) for place, choice in enumerate(choices)],
            "label": str(right),
        }
        for index, (question, choices, right) in enumerate(plain)
    ]
    write_rows(TASKS / "hellaswag.jsonl", stories)
    cases.add_metrics("HellaSwag", Harness(llama, HELLASWAG), stories, "llama", "hellaswag.jsonl")


def guessed_texts(oracle):
    """Texts whose last word the model predicts, since a random model's accuracy would be zero."""
    for text, _ in sample_rows("english-german.tsv"):
        words = text.split()
        for context in (" ".join(words[:count]) for count in range(2, len(words))):
            guess = oracle.output({"text": context})
            if guess.startswith(" ") and guess[1:].isalpha():
                yield context + guess
                break


def add_sentences(cases):
    pairs = sample("minimal-pairs.jsonl")
    write_rows(TASKS / "blimp.jsonl", pairs)
    for family in ("gpt-neox", "llama", "qwen3"):
        cases.add_metrics(f"BLiMP, {family}", Harness(Oracle(FIXTURES / family), BLIMP), pairs, family, "blimp.jsonl")
    cases.add_scores("minimal pairs", Harness(Oracle(FIXTURES / "llama"), BLIMP), pairs, "llama", "blimp.jsonl")

    oracle = Oracle(FIXTURES / "gpt-neox")
    texts = [f"{row['context']} {row['continuation']}" for row in sample("last-words.jsonl")]
    texts[1::2] = list(guessed_texts(oracle))[: ROWS // 2]
    rows = [{"text": text} for text in texts]
    write_rows(TASKS / "lambada.jsonl", rows)
    write_rows(TASKS / "stories.jsonl", rows)
    halves = (text.rsplit(" ", 1) for text in texts)
    write_rows(TASKS / "last-words.jsonl", [{"context": context, "continuation": word} for context, word in halves])
    harness = Harness(oracle, LAMBADA)
    cases.add_metrics("LAMBADA by its name", harness, rows, "gpt-neox", "lambada.jsonl")
    cases.add_metrics("last words in two columns", harness, rows, "gpt-neox", "last-words.jsonl")
    cases.add_scores("last words", harness, rows, "gpt-neox", "last-words.jsonl")
    harness = Harness(Oracle(FIXTURES / "mistral"), LAMBADA)
    cases.add_metrics("last words on request", harness, rows, "mistral", "stories.jsonl", "--task", "last-word")


def add_conversations(cases):
    chat, thinking = Oracle(TASKS / "qwen2-chat"), Oracle(TASKS / "qwen2-thinking")
    speaker, limit = Speaker(chat, new_tokens=NEW_TOKENS), ("--max-new-tokens", NEW_TOKENS)
    talks = [row["messages"] for row in sample("conversations.jsonl")]
    for index, messages in enumerate(talks):
        if index % 5 == 1:
            messages.insert(0, {"role": "system", "content": "You are a tutor."})
        if index % 3 == 2:
            # The model's own reply, so that some match exactly.
            messages[-1]["content"] = speaker.reply(messages[:-1])
    write_rows(TASKS / "messages.jsonl", [{"messages": messages} for messages in talks])
    senders = {"system": "system", "user": "human", "assistant": "gpt"}
    shared = [[{"from": senders[turn["role"]], "value": turn["content"]} for turn in messages] for messages in talks]
    write_rows(TASKS / "sharegpt.jsonl", [{"conversations": messages} for messages in shared])
    own, other = ("tasks/qwen2-chat", "messages.jsonl"), ("tasks/qwen2-thinking", "messages.jsonl")
    cases.add_metrics("conversations", speaker, talks, *own, *limit)
    cases.add_metrics("ShareGPT", Speaker(chat), talks, "tasks/qwen2-chat", "sharegpt.jsonl")
    cases.add_metrics("conversations, cut", Speaker(chat, max_length=40), talks, *own, "--max-length", 40)
    cases.add_metrics("turns that share no pass", Speaker(thinking, new_tokens=NEW_TOKENS), talks, *other, *limit)
    cases.add_metrics("conversations without the template", Speaker(chat, "\n"), talks, *own, "--chat", "no")
    cases.add_scores("conversations", Speaker(chat), talks, *own)
    cases.add_scores("turns that share no pass", Speaker(thinking), talks, *other, ["importance"])

    turns = [[turn["content"] for turn in row["messages"][:2]] for row in sample("conversations.jsonl")]
    rows = [{"instruction": a, "input": "Be exact." * (at % 2), "output": b} for at, (a, b) in enumerate(turns)]
    write_rows(TASKS / "alpaca.jsonl", rows)
    talks = [exchange(f"{row['instruction']}\n{row['input']}".strip(), row["output"]) for row in rows]
    speaker = Speaker(chat, system="Be kind.")
    cases.add_metrics("instructions", speaker, talks, "tasks/qwen2-chat", "alpaca.jsonl", "--system", speaker.system)
    write_rows(TASKS / "completions.jsonl", [{"prompt": prompt, "completion": answer} for prompt, answer in turns])
    speaker = Speaker(Oracle(FIXTURES / "llama"), " ", new_tokens=NEW_TOKENS)
    cases.add_metrics("completions", speaker, [exchange(*turn) for turn in turns], "llama", "completions.jsonl", *limit)


def exchange(prompt, answer):
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]


def add_replies(cases):
    text = "The old bridge will be closed"
    for family in WRITERS:
        if task_of(transformers.AutoConfig.from_pretrained(FIXTURES / family)) == "CAUSAL_LM":
            cases.add_reply(f"generate, {family}", Speaker(Oracle(FIXTURES / family), "", new_tokens=8), family, text)
    phi3 = Oracle(FIXTURES / "phi3")
    cases.add_reply("generate across phi3's first limit", Speaker(phi3, "", new_tokens=24), "phi3", text)
    cases.add_reply(
        "generate beyond phi3's first limit", Speaker(phi3, "", new_tokens=8), "phi3", ", ".join([text] * 3)
    )
    for name in ("qwen2-chat", "qwen2-thinking"):
        speaker = Speaker(Oracle(TASKS / name), new_tokens=24)
        cases.add_reply(f"generate with the template of {name}", speaker, f"tasks/{name}", text)
    chat = Oracle(TASKS / "qwen2-chat")
    speaker = Speaker(chat, system="Be kind.", new_tokens=24)
    cases.add_reply("generate with a system message", speaker, "tasks/qwen2-chat", text, "--system", speaker.system)
    speaker = Speaker(chat, "", new_tokens=24)
    cases.add_reply("generate with a repetition penalty", speaker, "tasks/qwen2-chat", text, "--chat", "no")


def add_numbers(cases):
    columns = ("sentence1", "sentence2", "score")
    pairs = [dict(zip(columns, row, strict=True)) for row in sample_rows("similar-sentences.tsv")[:ROWS]]
    write_table("similar.tsv", [columns, *(row.values() for row in pairs)], delimiter="\t")
    texts = [{"text": row["sentence1"]} for row in pairs]
    write_rows(TASKS / "texts.jsonl", texts)
    queries, generator = sample("passages.jsonl"), random.Random(0)
    for index in range(0, ROWS, 8):
        # Two relevant passages, and more than the ten that count.
        queries[index]["positive"].append(pairs[index]["sentence1"])
        queries[index]["negative"] += [row["sentence2"] for row in pairs[:20]]
    write_rows(TASKS / "rankings.jsonl", queries)
    graded = []
    for row in sample("passages.jsonl"):
        passages = {"passage_text": row["positive"] + row["negative"][:3], "is_selected": [3, 0, 1, 2]}
        generator.shuffle(passages["is_selected"])
        graded.append({"query": row["query"], "passages": passages})
    write_rows(TASKS / "graded.jsonl", graded)
    lines = [(query, *cells) for query, *own in map(passages_of, graded) for cells in zip(*own, strict=True)]
    write_table("graded.tsv", [("query", "passage", "relevance"), *lines], delimiter="\t")

    layouts = {"similar.tsv": pairs, "rankings.jsonl": queries, "graded.jsonl": graded, "graded.tsv": graded}
    layouts["texts.jsonl"] = texts
    served = {
        "mpnet-embedder": ("similar.tsv", "rankings.jsonl", "texts.jsonl"),
        "bert-embedder": ("similar.tsv", "graded.jsonl", "texts.jsonl"),
        "qwen3-embedder": ("similar.tsv", "rankings.jsonl", "graded.tsv"),
        "bert-reranker": ("similar.tsv", "rankings.jsonl", "graded.tsv"),
        "deberta-reranker": ("similar.tsv", "rankings.jsonl", "graded.jsonl"),
    }
    for name, files in served.items():
        kind, model = Embedder if name.endswith("embedder") else Reranker, f"tasks/{name}"
        for data in files:
            cases.add_metrics(f"{data}, {name}", kind(TASKS / name), layouts[data], model, data)
            if data != "graded.tsv":
                cases.add_scores(f"{data}, {name}", kind(TASKS / name), layouts[data], model, data)
        oracle = kind(TASKS / name, max_length=20)
        cases.add_metrics(f"cut pairs, {name}", oracle, pairs, model, "similar.tsv", "--max-length", 20)
    oracle = Embedder(TASKS / "qwen3-embedder", prefix="query: ")
    cases.add_metrics("another prompt", oracle, pairs, "tasks/qwen3-embedder", "similar.tsv", "--prefix", oracle.prefix)
    options = "graded.tsv", "--prefix", oracle.prefix
    cases.add_metrics("another prompt for queries", oracle, graded, "tasks/qwen3-embedder", *options)


def add_tags(cases):
    for name, data, write in (
        ("bert-tagger", "tags.conll", write_conll),
        ("roberta-tagger", "tags.jsonl", lambda data, rows: write_rows(TASKS / data, rows)),
    ):
        tagger, model = Tagger(TASKS / name), f"tasks/{name}"
        rows = read_conll(ROOT / "resources/samples/entities.conll")[:ROWS]
        for row in rows[1::2]:
            # The model's own tags, so that some entities match. The other rows keep MISC, which it lacks.
            row["ner_tags"] = tagger.tags(tagger.predict(row)[0])
        write(data, rows)
        cases.add_metrics(f"tags, {name}", tagger, rows, model, data)
        cases.add_metrics(
            f"cut tags, {name}", Tagger(TASKS / name, max_length=16), rows, model, data, "--max-length", 16
        )
        cases.add_scores(f"tags, {name}", tagger, rows, model, data)
    names = [tag.replace("PER", "person").replace("ORG", "group") for tag in TAGS]
    renamed = dict(zip(TAGS, names, strict=True))
    rows = [row | {"ner_tags": [renamed.get(tag, tag) for tag in row["ner_tags"]]} for row in rows]
    write_conll("renamed-tags.conll", rows)
    tagger = Tagger(TASKS / name, names)
    cases.add_metrics("renamed tags", tagger, rows, model, "renamed-tags.conll", "--labels", ",".join(names))


def main():
    transformers.logging.disable_progress_bar()
    shutil.rmtree(TASKS, ignore_errors=True)
    TASKS.mkdir()
    write_models()
    cases = Cases()
    for add in (add_questions, add_sentences, add_conversations, add_replies, add_numbers, add_tags):
        add(cases)
    rounded = json.loads(json.dumps(cases), parse_float=lambda text: float(f"{float(text):.8g}"))
    (TASKS / "answers.json").write_text("[\n" + ",\n".join(map(json.dumps, rounded)) + "\n]\n")


if __name__ == "__main__":
    main()
