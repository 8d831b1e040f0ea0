"""Headscope as a guest in the user's process."""

import contextlib
import io
import os
import signal
import threading
import time

import torch
from support import FIXTURES, ScratchTest, open_fixture, run_python

UNTOUCHED = """
import ctypes, sys, torch

c10 = ctypes.CDLL("libc10.so")
allocator = c10["_ZN3c1015GetCPUAllocatorEv"]
allocator.restype = ctypes.c_void_p
libc = ctypes.CDLL(None)
libc.getenv.restype = ctypes.c_char_p
torch.set_num_threads(1)
torch.manual_seed(5)

def state():
    signals = [line[-8:] for line in open("/proc/self/status") if line.startswith(("SigIgn", "SigCgt"))]
    return (allocator(), torch.get_num_threads(), torch.get_rng_state().tolist(), signals,
            torch.backends.cuda.cudnn_sdp_enabled(), libc.getenv(b"ONEDNN_PRIMITIVE_CACHE_CAPACITY"))

before = state()
import headscope
assert state() == before, "on import"
assert "transformers" not in sys.modules
study = headscope.open(sys.argv[1], data=sys.argv[1] + ".tsv")
study.heads("importance")
study.gates(sys.argv[2], keep=[8], steps=2, batch_tokens=200)
assert state() == before, "after calls"
"""


class Process(ScratchTest):
    def test_pytorch_is_left_as_it_was(self):
        ran = run_python(UNTOUCHED, FIXTURES / "bert", self.scratch / "gates")
        self.assertEqual(ran.returncode, 0, ran.stderr)

    def test_the_users_settings_change_no_figure_and_stay(self):
        def figures():
            study = open_fixture("bert")
            return study.heads("importance").scores, study.prune(remove=0.25).to_pandas().value.tolist()

        wanted = figures()
        self.addCleanup(torch.set_default_dtype, torch.float32)
        self.addCleanup(torch.set_float32_matmul_precision, "highest")
        torch.set_default_dtype(torch.float64)
        torch.set_float32_matmul_precision("medium")
        with torch.inference_mode(), torch.autocast("cpu"):
            self.assertEqual(figures(), wanted)
        self.assertEqual((torch.get_default_dtype(), torch.get_float32_matmul_precision()), (torch.float64, "medium"))

    def test_a_long_call_shows_progress_lets_threads_run_and_stops_on_ctrl_c(self):
        study, shown = open_fixture("bert"), io.StringIO()

        def interrupt_once_a_bar_shows():
            deadline = time.monotonic() + 60
            while "%|" not in shown.getvalue() and time.monotonic() < deadline:
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with contextlib.redirect_stderr(shown), self.assertRaises(KeyboardInterrupt):
            threading.Thread(target=interrupt_once_a_bar_shows).start()
            study.prune(remove=0.25, distil_steps=10**6)
        self.assertIn("%|", shown.getvalue())
        self.assertGreater(study.report(self.scratch / "kept.html").results, 0)

    def test_threads_take_turns(self):
        study, found = open_fixture("bert"), {}
        masks = [f"enc.{layer}.*" for layer in range(3)]
        threads = [
            threading.Thread(target=lambda off=off: found.update({off: study.evaluate(off=off)})) for off in masks
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        for off in masks:
            self.assertEqual(found[off].metrics, open_fixture("bert").evaluate(off=off).metrics)

    def test_another_pytorch_is_refused_before_any_code_is_loaded(self):
        (record := self.scratch / "torch-2.3.1.dist-info").mkdir()
        (record / "METADATA").write_text("Name: torch\nVersion: 2.3.1\n")
        for script in (
            f"import sys; sys.path.insert(0, {str(self.scratch)!r}); import headscope",
            "import torch; torch.__version__ = '2.3.1+cpu'; import headscope",
        ):
            ran = run_python(script)
            self.assertEqual(ran.returncode, 1)
            self.assertRegex(
                ran.stderr, r"ImportError: This Headscope was built for torch 2\.\d+, .* 2\.3\.1.*pip install"
            )
