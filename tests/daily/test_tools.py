"""The daily tools as programs use them."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest
import soundfile

from sv import daily
from tests.daily.stored import STORED, SYSTEM, audio, fields
from tests.helpers import attempt, run

VERIFY = "verify_speaker.py", "--p-target=0.5", SYSTEM, "speakers", "fay"


def objects(printed):
    return [json.loads(line, parse_constant=pytest.fail) for line in printed.splitlines()]


def test_audio_in_memory_and_on_standard_input_scores_as_its_file_does(system, store):
    file = audio("fay-1")
    expected = daily.verify(system, store, "fay", file)
    for given in file.read_bytes(), io.BytesIO(file.read_bytes()), soundfile.read(file):
        assert daily.verify(system, store, "fay", given) == expected
    assert daily.enroll(system, store, "array", soundfile.read(file)).recordings == 1
    assert daily.enroll(system, store, "both", [soundfile.read(audio("fay-0")), file.read_bytes()]).recordings == 2
    printed = fields(run(f"cat '{file}' | verify_speaker.py --p-target=0.5 '{SYSTEM}' speakers fay -"))
    assert float(printed["llr"]) == pytest.approx(expected.llr, abs=1e-3)
    assert "only once" in attempt("compare_speakers.py", SYSTEM, "-", "-").stderr


def test_several_recordings_are_each_answered_as_alone_and_the_worst_gives_the_status(store):
    files = [str(audio(name)) for name in ("fay-1", "fiona-1")]
    alone = [attempt(*VERIFY, file).stdout for file in files]
    both = attempt(*VERIFY, *files)
    assert (both.returncode, both.stdout) == (1, "".join(f"file {f}\n{a}" for f, a in zip(files, alone, strict=True)))
    Path("list.scp").write_text(f"broken absent.wav\ngood cat '{files[0]}' |\n")
    listed = attempt(*VERIFY, "--json", "scp:list.scp")
    broken, good = objects(listed.stdout)
    assert listed.returncode == 2 and broken.keys() == {"file", "error"} and "absent.wav" in listed.stderr
    assert (good["file"], good["decision"], f"{good['llr']:.4f}") == ("good", "accept", fields(alone[0])["llr"])
    shutil.copy(files[1], "scp:list.scp")
    assert attempt(*VERIFY, "scp:list.scp").stdout == alone[1]


def test_each_line_of_a_list_on_standard_input_is_answered_before_the_next_is_written(store):
    command = ["identify_speaker.py", "--json", "--top=1", SYSTEM, "speakers", "scp:-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as tool:
        for name in "milo", "fay":
            print(name, audio(f"{name}-0"), file=tool.stdin, flush=True)
            answer = json.loads(tool.stdout.readline())
            assert (answer["file"], [each["name"] for each in answer["candidate"]]) == (name, [name])


def test_every_tool_prints_json_and_keeps_a_name_as_it_is(store):
    name, file = 'a\n"b"\t李', audio("fay-1")
    (enrolled,) = objects(run("enroll_speaker.py", "--json", SYSTEM, "speakers", name, file))
    assert (enrolled["name"], enrolled["recordings"]) == (name, 1) and enrolled["warnings"]
    assert objects(run("list_speakers.py", "--json", "speakers"))[0]["name"] == name
    assert objects(run("list_speakers.py", "--json", "speakers", name))[0]["file"] == str(file)
    assert objects(run("remove_speaker.py", "--json", "speakers", name)) == [{"removed": name}]
    assert objects(attempt("compare_speakers.py", "--json", SYSTEM, file, audio("fay-0")).stdout)[0]["llr"] > 0
    assert objects(run("index_recordings.py", "--json", SYSTEM, "index", file)) == [{"index": "index", "unusable": {}}]
    hits = objects(run("search_recordings.py", "--json", "--top=1", SYSTEM, STORED / "index", file, audio("milo-1")))
    assert [(Path(hit["file"]).stem, hit["key"]) for hit in hits] == [("fay-1", "fay-1"), ("milo-1", "milo-1")]


@pytest.mark.parametrize(
    "command",
    [
        "enroll_speaker.py absent absent a b",
        "verify_speaker.py absent absent a b",
        "identify_speaker.py absent absent a",
        "compare_speakers.py absent a b",
        "list_speakers.py absent",
        "remove_speaker.py absent a",
        "remove_recording.py absent absent a b",
        "export_vectors.py absent absent ark:a",
        "index_recordings.py absent absent a",
        "search_recordings.py absent absent a",
        "adapt_system.py absent absent a",
    ],
)
def test_every_error_has_status_2(here, command):
    words = command.split()
    assert [attempt(*each).returncode for each in (words, [words[0], "--unknown"])] == [2, 2]
