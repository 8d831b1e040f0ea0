"""Holds headscope-cli on real models to cases.json: answers from Transformers 5.27 and sacreBLEU 2.6, in fp32."""

import functools
import json
import operator
import os
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLI = os.environ.get("HEADSCOPE_CLI", HERE.parents[1] / "build/headscope-cli")
DATA = os.environ["HEADSCOPE_TEST_DATA"]


class StoredCases(unittest.TestCase):
    def assert_within(self, actual, expected, tolerance):
        if isinstance(expected, list):
            for pair in zip(actual, expected, strict=True):
                self.assert_within(*pair, tolerance)
        else:
            self.assertAlmostEqual(actual, expected, delta=tolerance)

    def test_real_models_give_the_stored_answers(self):
        for case in json.loads((HERE / "cases.json").read_text()):
            with self.subTest(" ".join(case["arguments"])):
                places = [each.replace("$DATA", DATA).replace("$TESTS", str(HERE.parent)) for each in case["arguments"]]
                run = subprocess.run([CLI, *places, "--json"], capture_output=True, text=True)
                self.assertEqual(run.returncode, 0, run.stderr)
                for keys, expected in case["expected"].items():
                    actual = functools.reduce(operator.getitem, keys.split("."), json.loads(run.stdout))
                    self.assert_within(actual, expected, case["tolerance"])


if __name__ == "__main__":
    unittest.main()
