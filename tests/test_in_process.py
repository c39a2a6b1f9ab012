import logging
import os
import signal
import sys

import pytest

from tests.helpers import attempt


def _state():
    descriptors = [os.fstat(number).st_ino for number in range(3)]
    logs = [*logging.root.handlers], logging.getLogger("sv").level, logging.getLevelName(logging.INFO)
    return os.getcwd(), dict(os.environ), [*sys.argv], sys.stdout, descriptors, logs, signal.getsignal(signal.SIGTERM)


@pytest.mark.parametrize(
    "arguments", ["ark:feats ark,t:-", "'ark:cat feats |' 'ark,t:| cat'", "ark:missing ark:-", "ark:feats", "--help"]
)
def test_a_tool_behaves_in_this_process_as_in_its_own_and_leaves_no_trace(tmp_path, arguments):
    (tmp_path / "feats").write_text("a [ 1 2 ]\n")
    before = _state()
    inside = attempt(f"copy_feats.py {arguments}", cwd=tmp_path)
    assert _state() == before
    apart = attempt(f"copy_feats.py {arguments}", cwd=tmp_path, process=True)
    assert (inside.args[0].endswith("copy_feats.py"), apart.args[0]) == (True, "bash")
    assert (inside.returncode, inside.stdout, inside.stderr) == (apart.returncode, apart.stdout, apart.stderr)
