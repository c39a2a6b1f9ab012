import os
import subprocess
from pathlib import Path

import pytest

from sv.errors import InputError
from sv.io.streams import open_input, open_output, scp_location

pytestmark = pytest.mark.usefixtures("here")


def read(name, size=-1):
    with open_input(name) as stream:
        return stream.read(size)


def write(name, data=b"new"):
    with open_output(name) as stream:
        stream.write(data)


def test_text_is_read_by_kaldis_rules_and_a_path_is_only_a_file():
    write("a", b"0123")
    for name in "a:2", "-", "echo |", "| echo":
        write(Path(name), b"file")
        assert read(Path(name)) == b"file"
    assert (read("a:2"), read("echo hi |")) == (b"23", b"hi\n")


@pytest.mark.parametrize("name", ["a b", "$(touch made)'\"", "touch made |", "a:12", "a[0:1]", "end ", "a\u200cb"])
def test_scp_location_means_exactly_that_file(name):
    write(Path(name))
    assert read(scp_location(Path(name)).strip()) == b"new"
    assert os.listdir() == [name]


def test_scp_location_follows_a_link_before_going_up():
    os.makedirs("real/inner")
    os.symlink("real/inner", "link")
    write("real/a")
    assert read(scp_location(Path("link/../a"))) == b"new"


@pytest.mark.parametrize(
    ("act", "name", "message"),
    [
        (read, "false | cat |", "exited with status 1"),
        (read, "| cat", "ends with"),
        (read, "a\0", "not a file name"),
        (write, "| cat > /dev/null; exit 4", "exited with status 4"),
        (write, "cat |", "starts with"),
        (write, "a:12", "offset"),
        (scp_location, Path("a\nb"), "control characters"),
    ],
)
def test_failed_command_or_wrong_name_is_an_error(act, name, message):
    with pytest.raises(InputError, match=message):
        act(name)


def test_command_that_fails_before_reading_is_reported_and_not_a_broken_pipe():
    with pytest.raises(InputError, match="exited with status 3"):
        write("| exit 3", bytes(1 << 20))


def test_command_is_read_to_its_end_and_may_use_head():
    assert read("yes | head -1 |") == b"y\n"
    assert read("head -c 1000000 /dev/zero && touch finished |", 1) == b"\0"
    assert Path("finished").exists()


def test_giving_up_does_not_wait_for_the_command():
    with pytest.raises(KeyError), open_input("for i in {1..100}; do sleep 0.1; done; touch finished |"):
        raise KeyError
    assert os.listdir() == []


def test_file_changes_only_on_success_and_keeps_its_mode_and_links():
    write("a", b"old")
    os.chmod("a", 0o600)
    os.symlink("a", "link")
    with pytest.raises(KeyError), open_output("link") as stream:
        stream.write(b"half")
        stream.flush()
        raise KeyError
    assert read("a") == b"old"
    write("link")
    assert (read("a"), os.stat("a").st_mode & 0o777, sorted(os.listdir())) == (b"new", 0o600, ["a", "link"])


def test_write_protected_file_is_not_replaced(monkeypatch):
    write("a", b"old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Nothing is protected from root, who may run this test.
    with pytest.raises(InputError, match="write-protected"):
        write("a")


def test_named_pipe_and_open_descriptor_are_written_in_place():
    os.mkfifo("fifo")
    with subprocess.Popen(["cat", "fifo"], stdout=subprocess.PIPE) as reader:
        write("fifo")
        assert reader.stdout.read() == b"new"
    with open("log", "ab", buffering=0) as log:
        log.write(b"old ")
        write(f"/dev/fd/{log.fileno()}")
    assert read("log") == b"old new"
