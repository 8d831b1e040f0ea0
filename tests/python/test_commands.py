"""The package has every command and option of the command line, and gives its answers."""

import ast
import contextlib
import inspect
import json
import keyword
import pickle
import re
import shlex
import sys
from pathlib import Path

import headscope
import numpy
import pandas
import torch
from support import FIXTURES, ROOT, ScratchTest, cli, open_fixture, run_cli

sys.path.insert(0, str(ROOT / "tests/interface"))
from write_reference import CONTRASTS, SWAPPED, entries_of  # noqa: E402

SHELL_ONLY = {"completion", "man", "selftest", "help", "json", "study", "threads"}
# Times, and what is reckoned from them.
TIMED = re.compile("second|millis|speed|timing|latency|_ms|per_s|headline|bytes|^study$")


def python_name(word):
    name = word.lstrip("-").replace("-", "_")
    return "evaluate" if name == "eval" else name + "_" * keyword.iskeyword(name)


def function_of(command):
    return getattr(headscope.Study, python_name(command), None) or getattr(headscope, python_name(command))


def keywords_of(function):
    return set(inspect.signature(function).parameters)


def call(command, *words):
    """What a command line says, said in Python."""
    options = {
        python_name(word): True if value.startswith("--") else value
        for word, value in zip(words, [*words[1:], "--"], strict=True)
        if word.startswith("--") and python_name(word) not in SHELL_ONLY
    }
    function = function_of(command)
    own = {name: options.pop(name) for name in keywords_of(function) & options.keys()}
    return function(headscope.open(**options), **own) if options else function(**own)


class Commands(ScratchTest):
    def assert_same(self, found, wanted, place):
        if isinstance(wanted, dict):
            self.assertEqual(set(found), set(wanted) - {"study"}, place)
            for key in wanted:
                if not TIMED.search(key):
                    self.assert_same(found[key], wanted[key], f"{place}/{key}")
        elif isinstance(wanted, list):
            for index, pair in enumerate(zip(found, wanted, strict=True)):
                self.assert_same(*pair, f"{place}/{index}")
        elif isinstance(wanted, float):
            self.assertAlmostEqual(found, wanted, delta=1e-4 * max(1, abs(wanted)), msg=place)
        elif isinstance(wanted, str):
            self.assertEqual(found.replace(f"{FIXTURES}/", "").replace("/python/", "/cli/"), wanted, place)
        else:
            self.assertEqual(found, wanted, place)

    def test_every_option_is_a_documented_keyword_and_in_the_stubs(self):
        stubs = ast.parse(Path(headscope.__file__).with_name("_commands.pyi").read_text())
        stubbed = {node.name: node for node in ast.walk(stubs) if isinstance(node, ast.FunctionDef)}
        commands = [name for name, _ in entries_of(run_cli("--help").stdout, "Subcommands") if name not in SHELL_ONLY]
        self.assertGreater(len(commands), 20)
        for command in commands:
            function = function_of(command)
            flags = re.findall(r"(?m)^  (--\S+)", run_cli(command, "--help").stdout)
            missing = set(map(python_name, flags)) - keywords_of(function) - keywords_of(headscope.open) - SHELL_ONLY
            self.assertEqual(missing, set(), command)
            arguments = stubbed[function.__name__].args
            self.assertEqual({one.arg for one in arguments.args + arguments.kwonlyargs}, keywords_of(function))
            for name in keywords_of(function) - {"self"}:
                self.assertIn(f"    {name}: ", function.__doc__)

    def test_each_sample_run_gives_the_commands_json_and_csv(self):
        interface = ROOT / "tests/interface"
        lines = [run["command"] for run in json.loads((interface / "released.json").read_text())["runs"]]
        lines += [line for line in (interface / "unreleased.txt").read_text().splitlines() if "report" not in line]
        for side in "cli", "python":
            (self.scratch / side).mkdir()
            (self.scratch / side / "contrasts.json").write_text(json.dumps(CONTRASTS))
            (self.scratch / side / "swapped.json").write_text(json.dumps(SWAPPED))
        self.enterContext(contextlib.chdir(FIXTURES))
        for line in lines:
            with self.subTest(line):
                wanted = cli(*shlex.split(line.replace("$DIR", str(self.scratch / "cli"))))
                found = call(*shlex.split(line.replace("$DIR", str(self.scratch / "python"))))
                if not line.startswith("bench") and "--estimate" not in line:
                    self.assert_same(found, wanted, "")
                self.assertEqual(set(found), set(wanted) - {"study"})
                self.assertTrue(repr(found))
                if "--csv" in line:
                    table = pandas.read_csv(self.scratch / "python/table.csv", keep_default_na=False)
                    self.assertEqual((list(table), len(table)), (list(found.to_pandas()), len(found.to_pandas())))

    def test_a_result_draws_itself_and_keeps_text_as_text(self):
        scores = open_fixture("bert").heads("importance", raw=True)
        self.assertIn("<svg", scores._repr_html_())
        self.assertEqual(scores.to_pandas().importance.tolist(), sum(scores.scores["enc"], []))
        study = headscope.open(FIXTURES / "distilbert", data=[("<script>a</script>", 0), ("b", 1)])
        html = study.sentences(off="enc.*.*")._repr_html_()
        self.assertIn("&lt;script&gt;", html)
        self.assertNotIn("<script", html)
        with self.assertRaisesRegex(headscope.Error, "no table"):
            study.tokenize("a").to_pandas()

    def test_bad_input_raises_the_commands_message(self):
        model, data = FIXTURES / "bert", FIXTURES / "bert.tsv"
        for words in (
            ["eval", "--model", model, "--data", data, "--off", "enc.9.9"],
            ["eval", "--model", model, "--data", "missing.tsv"],
            ["eval", "--model", "no/such/folder", "--data", data],
            ["eval", "--model", model, "--data", data, "--limit", "many"],
            ["heads", "--model", model, "--data", data, "--score", "luck"],
            ["heads", "--model", model, "--data", data, "--score", "lrp", "--estimate"],
            ["heads", "--model", model, "--score", "lrp"],
            ["prune", "--model", model, "--data", data],
        ):
            with self.subTest(words), self.assertRaises(headscope.InputError) as raised:
                call(*map(str, words))
            self.assertEqual(f"error: {raised.exception}\n", run_cli(*words, check=False).stderr)

    def test_values_are_taken_as_people_have_them(self):
        study = open_fixture("gpt2", start_token=numpy.True_, limit=numpy.int64(4))
        result = study.evaluate(off=numpy.array(["dec.0.0", "dec.0.1"]), metrics=("loss",), random=torch.tensor(2))
        wanted = open_fixture("gpt2", start_token="yes", limit=4).evaluate(
            off="dec.0.0,dec.0.1", metrics="loss", random=2
        )
        self.assertEqual(result | {"seconds": 0}, wanted | {"seconds": 0})
        self.assertEqual(pickle.loads(pickle.dumps(result)), json.loads(json.dumps(result)))
        for text in ["a", "b"], [{"role": "user", "content": "hi"}]:
            self.assertRaisesRegex(headscope.InputError, "one text", study.generate, text)

    def test_a_doubt_is_a_warning_at_the_callers_line(self):
        with self.assertWarnsRegex(headscope.FigureWarning, "label") as caught:
            result = headscope.open(FIXTURES / "distilbert", data=[("good", 1)] * 30).evaluate()
        self.assertEqual(caught.filename, __file__)
        self.assertIn(str(caught.warning), result.warnings)
