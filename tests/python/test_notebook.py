import os
import unittest

from support import ROOT, ScratchTest, cli


@unittest.skipUnless(os.environ.get("HEADSCOPE_SECOND_TIER"), "packaging/test.sh --all runs it")
class Notebook(ScratchTest):
    def test_the_tour_runs_in_a_kernel_and_draws(self):
        import nbclient
        import nbformat

        (self.scratch / "resources").symlink_to(ROOT / "resources")
        (folder := self.scratch / "docs").mkdir()
        notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
        nbclient.execute(notebook, cwd=str(folder))
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        drawn = [output.data["text/html"] for output in outputs if output.output_type == "execute_result"]
        self.assertEqual(["<svg" in html for html in drawn], [True] * 3)
        self.assertIn("POSITIVE", "".join(output.get("text", "") for output in outputs))
        self.assertTrue((folder / "pruned/model.safetensors").exists())
        report = cli("report", "--study", folder / "reviews.headscope", "--out", folder / "report.html")
        self.assertGreaterEqual(report["results"], 4)
