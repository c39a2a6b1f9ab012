"""Downloading a pinned network, from a stand-in for Hugging Face on the loopback address."""

import fcntl
import hashlib
import os
import pty
import struct
import subprocess
import sys
import termios
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain, repeat
from pathlib import Path

import pytest

from sv.network.hub import CAMPPLUS
from tests.daily.stored import audio
from tests.helpers import attempt, refusal, run

CONTENT = b"weights" * 1000
FETCH = f"""from sv.network.hub import CAMPPLUS, candidates
print(*candidates(CAMPPLUS._replace(sha256="{hashlib.sha256(CONTENT).hexdigest()}")))"""
PINNED_PATH = f"/{CAMPPLUS.repository}/resolve/{CAMPPLUS.revision}/{CAMPPLUS.name}"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.send_response(next(self.server.statuses) if self.path == PINNED_PATH else 404)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.send_header("X-Repo-Commit", CAMPPLUS.revision)
        self.send_header("ETag", f'"{CAMPPLUS.sha256}"')
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """The server, and in its `env` that of a user who has nothing cached."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.statuses = [], repeat(200)
        server.env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
        server.env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_first_use_downloads_with_a_progress_bar_and_the_second_needs_no_connection(hub):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 200, 0, 0))
    first = attempt(
        sys.executable, "-c", FETCH, env=hub.env, capture_output=False, stdout=subprocess.PIPE, stderr=terminal
    )
    os.close(terminal)
    assert Path(first.stdout.strip()).read_bytes() == CONTENT and b"100%" in os.read(screen, 1 << 16)
    os.close(screen)
    hub.requests.clear()
    assert run(sys.executable, "-c", FETCH, env=hub.env) == first.stdout and not hub.requests


def test_a_download_with_another_checksum_is_refused_and_not_kept(hub, tmp_path):
    error = refusal("compare_speakers.py", "pretrained", audio("fay-0"), audio("fay-1"), env=hub.env)
    assert "has the wrong checksum" in error
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.read_bytes() == CONTENT]


def test_a_failed_download_is_one_line_that_names_the_way_out(hub):
    hub.statuses = chain([503, 503], repeat(403))  # The client tries again after those that a busy server gives.
    result = attempt("compare_speakers.py", "pretrained", audio("fay-0"), audio("fay-1"), env=hub.env)
    notice, line = result.stderr.splitlines()
    assert "Downloading" in notice
    assert result.returncode == 2 and f") cannot download {CAMPPLUS.address}: " in line and "SV_MODELS" in line


def test_nothing_is_downloaded_while_sv_models_is_set(hub, tmp_path):
    env = hub.env | {"SV_MODELS": str(tmp_path)}
    assert "has no .onnx file" in refusal("compare_speakers.py", "pretrained", audio("fay-0"), audio("fay-1"), env=env)
    assert not hub.requests
