"""A problem that the solver cannot finish: random vectors in few dimensions, at a high cost."""

import signal
from pathlib import Path

import numpy as np
import pytest

from sv.io.kaldi.tables import open_writer, read_vectors
from tests.helpers import attempt
from tests.processes import started

COMMAND = "train_svms.py", "--c=100", "ark:vectors", "utt2spk", "ark:vectors", "enrolled", "ark:svms"


@pytest.fixture(autouse=True)
def vectors(here):
    with open_writer("ark:vectors") as write:
        for row, vector in enumerate(np.random.default_rng(0).normal(size=(300, 8))):
            write(f"u{row:03}", vector.astype(np.float32))
    Path("utt2spk").write_text("".join(f"u{row:03} s{row // 10}\n" for row in range(300)))


def test_the_solver_stops_and_says_that_it_did_not_converge():
    Path("enrolled").write_text("".join(f"u{row:03} s0\n" for row in range(10)))
    result = attempt(*COMMAND)
    assert result.returncode == 0 and "SVM of s0 did not converge" in result.stderr
    # No plane helps, so the best SVM has no weights and a bias of -1.
    np.testing.assert_allclose(read_vectors("ark:svms")[1], [[0] * 8 + [-1]], atol=0.05)
    assert "converge" not in attempt(*COMMAND[:1], "--c=0.01", *COMMAND[2:]).stderr


def test_sigterm_ends_the_tool_within_the_current_svm():
    Path("enrolled").write_text(Path("utt2spk").read_text())
    with started(*COMMAND) as process:
        assert any(b"did not converge" in line for line in process.stderr)
        process.terminate()
        assert process.stderr.read().count(b"did not converge") < 10  # Of 29 more.
        assert process.wait() == 128 + signal.SIGTERM
    assert not Path("svms").exists()
