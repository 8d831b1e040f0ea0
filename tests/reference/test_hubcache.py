"""Headscope and huggingface_hub each read, offline, what the other cached from a loopback server."""

import hashlib
import http.server
import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
CLI = os.environ.get("HEADSCOPE_CLI", ROOT / "build/headscope-cli")
MODEL = "acme/tiny"
COMMITS = {"main": "1" * 40, "refs/pr/1": "2" * 40}
FOLDERS = {"1" * 40: FIXTURES / "distilbert", "2" * 40: FIXTURES / "bert"}
# Each of these runs in a process of its own, because huggingface_hub reads the environment on import.
DOWNLOAD = """
import json, sys, huggingface_hub as hub
print(json.dumps([hub.hf_hub_download(sys.argv[1], name, revision=sys.argv[2]) for name in sys.argv[3:]]))
"""
SURVEY = """
import json, huggingface_hub as hub
cache = hub.scan_cache_dir()
print(json.dumps([list(map(str, cache.warnings)), [sorted(repo.refs) for repo in cache.repos]]))
"""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        revision, _, name = self.path.removeprefix(f"/{MODEL}/resolve/").partition("/")
        commit = COMMITS.get(unquote(revision), revision)
        if commit not in FOLDERS:
            return self.answer(404, {})
        file = FOLDERS[commit] / name
        if not file.is_file():
            return self.answer(404, {"X-Repo-Commit": commit, "X-Error-Code": "EntryNotFound"})
        body = file.read_bytes()
        is_large = file.suffix == ".safetensors"
        digest = hashlib.sha256(body) if is_large else hashlib.sha1(b"blob %d\0" % len(body) + body)
        self.answer(200, {"X-Repo-Commit": commit, "ETag": f'"{digest.hexdigest()}"'}, body)

    do_GET = do_HEAD

    def answer(self, status, headers, body=b""):
        self.server.requests.append(f"{self.command} {self.path}")
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class SharedCache(unittest.TestCase):
    def setUp(self):
        self.home = self.enterContext(tempfile.TemporaryDirectory())
        self.server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        self.server.requests = []
        threading.Thread(target=self.server.serve_forever).start()
        self.addCleanup(self.server.shutdown)

    def output_of(self, *command, offline):
        environment = {
            "HOME": self.home,
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server.server_port}",
            "HF_HUB_OFFLINE": str(int(offline)),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        }
        self.server.requests.clear()
        output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
        self.assertFalse(offline and self.server.requests)
        return json.loads(output)

    def python_downloads(self, revision, offline):
        files = sorted(FOLDERS[COMMITS.get(revision, revision)].iterdir())
        names = [file.name for file in files]
        cached = self.output_of(sys.executable, "-B", "-c", DOWNLOAD, MODEL, revision, *names, offline=offline)
        self.assertEqual([Path(path).read_bytes() for path in cached], [file.read_bytes() for file in files])

    def headscope_evaluates(self, revision, offline):
        folder = FOLDERS[COMMITS.get(revision, revision)]
        command = [CLI, "eval", "--json", "--data", folder.with_suffix(".tsv"), "--model"]
        expected = self.output_of(*command, folder, offline=True)
        actual = self.output_of(*command, MODEL, "--revision", revision, offline=offline)
        self.assertEqual(actual["metrics"], expected["metrics"])

    def test_python_reads_what_headscope_cached(self):
        for revision in COMMITS:
            self.headscope_evaluates(revision, offline=False)
        for revision in [*COMMITS, COMMITS["refs/pr/1"]]:
            self.python_downloads(revision, offline=True)
        self.assertEqual(self.output_of(sys.executable, "-B", "-c", SURVEY, offline=True), [[], [sorted(COMMITS)]])

    def test_headscope_reads_what_python_cached(self):
        for revision in COMMITS:
            self.python_downloads(revision, offline=False)
        for revision in [*COMMITS, COMMITS["refs/pr/1"]]:
            self.headscope_evaluates(revision, offline=True)
        self.headscope_evaluates("main", offline=False)
        self.assertEqual([request for request in self.server.requests if request.startswith(f"GET /{MODEL}")], [])


if __name__ == "__main__":
    unittest.main()
