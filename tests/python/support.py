import json
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import headscope

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
CLI = os.environ.get("HEADSCOPE_CLI", ROOT / "build/headscope-cli")


def run_cli(*words, check=True):
    return subprocess.run([CLI, *map(str, words)], capture_output=True, text=True, check=check)


def cli(*words):
    return json.loads(run_cli(*words, "--json").stdout)


def run_python(script, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, **options
    )


def open_fixture(name, **options):
    return headscope.open(FIXTURES / name, data=FIXTURES / f"{name}.tsv", **options)


class ScratchTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # The tiny models have random weights, so their figures are all in doubt.
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore", headscope.FigureWarning)
