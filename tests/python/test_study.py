"""Inputs in memory, and what a study keeps from one call to the next."""

import contextlib
import gc

import datasets
import headscope
import numpy
import pandas
import transformers
from support import FIXTURES, ScratchTest, cli, open_fixture


def table_of(name):
    return pandas.read_csv(FIXTURES / f"{name}.tsv", sep="\t", quoting=3, keep_default_na=False)


def in_memory(name):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(FIXTURES / name)
    return model, transformers.AutoTokenizer.from_pretrained(FIXTURES / name)


class Inputs(ScratchTest):
    def test_data_in_memory_gives_the_files_figures(self):
        for name, options in ("distilbert", {}), ("bert", {}), ("marian", {"max_new_tokens": 8}):
            table, wanted = table_of(name), open_fixture(name, **options).evaluate().metrics
            for form, data in {
                "frame": table.set_axis(table.index[::-1]),
                "dataset": datasets.Dataset.from_pandas(table),
                "dicts": table.to_dict("records"),
                "columns": {key: numpy.array(column) for key, column in table.items()},
                "tuples": list(table.itertuples(index=False, name=None)),
                "by index": table.to_dict(),
                "array": table.values,
                "records": table.assign(seen=pandas.Timestamp(0), rest=pandas.NA).to_records(index=False),
                "transformed": datasets.Dataset.from_pandas(table.add_prefix("_")).with_transform(
                    lambda batch: {key[1:]: column for key, column in batch.items()}
                ),
                "generator": table.itertuples(index=False),
            }.items():
                with self.subTest(name=name, form=form):
                    self.assertEqual(headscope.open(FIXTURES / name, data=data, **options).evaluate().metrics, wanted)

    def test_only_a_datasets_selected_rows_count(self):
        data = datasets.Dataset.from_pandas(table_of("bert")).select(range(19, -1, -1)).sort("label")
        found = headscope.open(FIXTURES / "bert", data=data).evaluate()
        self.assertAlmostEqual(found.metrics["loss"], open_fixture("bert", limit=20).evaluate().metrics["loss"], 5)

    def test_texts_alone_may_hold_line_breaks(self):
        self.assertEqual(headscope.open(FIXTURES / "gpt2", data=["One\ntwo.", 'Say "é".']).evaluate().examples, 2)

    def test_what_is_no_test_set_is_named(self):
        splits = datasets.DatasetDict({"dev": datasets.Dataset.from_dict({"text": ["a"]})})
        for data, complaint in (
            (7, "not int"),
            ([("a", 0), 3], "Example 2"),
            (splits, r"data\['dev'\]"),
            ({"text": ["a", "b"], "label": [0]}, "one length"),
            ({"good": 1, "bad": 0}, "one length"),
            (pandas.DataFrame({"text": ["a", "b"], "label": [0, "x"]}), "one type"),
        ):
            with self.subTest(complaint), self.assertRaisesRegex(headscope.InputError, complaint):
                headscope.open(FIXTURES / "distilbert", data=data)

    def test_a_model_in_memory_is_measured_with_its_present_weights(self):
        model, tokenizer = in_memory("bert")
        model.bert.encoder.layer[0].attention.output.dense.weight.data.zero_()
        wanted = open_fixture("bert").evaluate(off="enc.0.*").metrics["loss"]
        for given in tokenizer, None:
            found = headscope.open(model, given, data=FIXTURES / "bert.tsv").evaluate().metrics["loss"]
            self.assertAlmostEqual(found, wanted, places=5)


class Keeping(ScratchTest):
    def test_a_saved_study_outlives_its_inputs_in_memory(self):
        study = headscope.open(*in_memory("bert"), data=table_of("bert"))
        study.heads("importance")
        wanted = study.evaluate(off=["enc.0.1", "enc.1.2"], eval_data=table_of("bert")[:30]).metrics
        study.save(path := self.scratch / "a.headscope")
        study = headscope.open(path)
        gc.collect()
        self.assertEqual(study.export(self.scratch / "export", off="enc.0.0").heads_off, 1)
        self.assertEqual(cli("report", "--study", path, "--out", self.scratch / "a.html")["results"], 3)
        self.assertEqual(headscope.open(path).evaluate(off="enc.0.1,enc.1.2").metrics, wanted)

    def test_saving_adds_to_a_study_and_replaces_only_when_told(self):
        path = self.scratch / "a.headscope"
        cli("heads", "--score", "lrp", "--model", FIXTURES / "bert", "--data", FIXTURES / "bert.tsv", "--study", path)
        with contextlib.chdir(FIXTURES):
            study = headscope.open("bert", data="bert.tsv")
        study.heads("confidence")
        study.save(path)
        self.assertEqual(headscope.open(path).report(self.scratch / "a.html").results, 2)
        other = headscope.open(FIXTURES / "distilbert", data=table_of("distilbert"))
        with self.assertRaisesRegex(headscope.InputError, "another model"):
            other.save(path)
        self.assertEqual(list(self.scratch.glob("*data*")), [])
        other.save(path, replace=True)
        self.assertEqual(headscope.open(path).report(self.scratch / "a.html").results, 0)

    def test_a_study_without_data_keeps_its_results(self):
        study = headscope.open(FIXTURES / "gpt2")
        study.lens(text="Hello")
        study.save(path := self.scratch / "a.headscope")
        self.assertEqual(headscope.open(path).report(self.scratch / "a.html").results, 1)

    def test_a_second_set_serves_again_and_a_third_is_refused(self):
        study, second = open_fixture("bert"), table_of("bert")[:30]
        for off in "enc.0.0", "enc.0.1":
            self.assertIn("held_out", study.evaluate(off=off, eval_data=second))
        with self.assertRaisesRegex(headscope.InputError, "has its second"):
            study.evaluate(eval_data=second[:9])

    def test_a_rewritten_second_set_is_not_taken_for_the_first(self):
        study, file = open_fixture("bert"), self.scratch / "second.csv"
        table_of("bert")[:24].to_csv(file, index=False)
        self.assertEqual(study.evaluate(eval_data=file).held_out["examples"], 24)
        table_of("bert")[:5].to_csv(file, index=False)
        self.assertRaisesRegex(headscope.InputError, "has its second", study.evaluate, eval_data=file)

    def test_a_pruned_model_exports_as_the_command_does_whatever_came_after(self):
        study = open_fixture("bert")
        for index, options in enumerate([{"speedup": 1.5, "speed_by": "operations"}, {"remove": 0.25}]):
            small = study.prune(**options)
            study.prune(remove="50%")
            study.evaluate(off="enc.0.0")
            ours, theirs = self.scratch / f"python{index}", self.scratch / f"cli{index}"
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
            wanted = cli(
                "prune", "--model", FIXTURES / "bert", "--data", FIXTURES / "bert.tsv", *flags, "--out", theirs
            )
            found = small.export(ours)
            for key in "format", "parameters", "heads_off", "examples", "held_out":
                self.assertEqual(found[key], wanted["export"][key], key)
            self.assertAlmostEqual(found.metrics["loss"], wanted["export"]["metrics"]["loss"], places=4)
            self.assertEqual(found.verdict, small.verdict)
