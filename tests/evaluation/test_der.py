"""RTTM, UEM and compute_der.py, against a worked example and against mdeval, a port of NIST's scorer."""

from pathlib import Path

import numpy as np
import pytest
from mdeval.scoring import score_speaker_diarization
from mdeval.utils import Segment

from sv.io.lists.rttm import Turn, read_rttm
from tests.helpers import attempt, refusal, run

REFERENCE = [Turn("a", "ann", 0, 10), Turn("a", "bob", 8, 20)]
FOUND = [Turn("a", "x", 1, 12), Turn("a", "y", 12, 23)]


def write(name, turns):
    Path(name).write_text("".join(f"{turn.line()}\n" for turn in turns))
    return name


def score(*words):
    return {name: float(value) for name, value in map(str.split, run("compute_der.py", *words).splitlines())}


def test_a_worked_example(here):
    """Missed: 0 to 1 and the overlap. False: 20 to 23. Confused: 10 to 12. Jaccard: 9 of 12 and 8 of 15."""
    expected = {"der": 800 / 22, "missed": 300 / 22, "false_alarm": 300 / 22, "confusion": 200 / 22, "seconds": 22}
    expected["jer"] = 100 - 50 * (9 / 12 + 8 / 15)
    assert score(write("ref", REFERENCE), write("found", FOUND)) == pytest.approx(expected, abs=0.006)


def random_turns(random, recording, speakers):
    times = np.cumsum(random.exponential(2, (speakers, 8, 2)).reshape(speakers, -1) + 0.01, axis=1).round(3)
    return [Turn(recording, f"s{who}", *pair) for who, own in enumerate(times) for pair in own.reshape(-1, 2).tolist()]


def for_mdeval(turns):
    speakers = {}
    for turn in turns:
        speakers.setdefault(turn.speaker, []).append(
            {"TBEG": turn.start, "TEND": turn.end, "TDUR": turn.end - turn.start}
        )
    return speakers


@pytest.mark.parametrize("collar", [0, 0.25])
@pytest.mark.parametrize("skip_overlap", [False, True])
@pytest.mark.parametrize("regions", [None, [(2, 11), (14.5, 27)]])
def test_der_and_its_parts_equal_mdevals(here, collar, skip_overlap, regions):
    random, reference, found, totals = np.random.default_rng(0), [], [], np.zeros(4)
    sizes = {"a": (2, 2), "b": (3, 1), "c": (2, 4), "d": (1, 3)}
    for name, counts in sizes.items():
        truth, guess = (random_turns(random, name, count) for count in counts)
        reference, found = reference + truth, found + guess
        scored = [Segment(*region) for region in regions or [(0, 999)]]
        stats, _ = score_speaker_diarization(
            name, "1", for_mdeval(truth), for_mdeval(guess), scored, collar, skip_overlap
        )
        totals += [stats[key] for key in ("MISSED_SPEAKER", "FALARM_SPEAKER", "SPEAKER_ERROR", "SCORED_SPEAKER")]
    options = [f"--collar={collar}", f"--skip-overlap={str(skip_overlap).lower()}"]
    if regions:
        Path("uem").write_text("".join(f"{name} 1 {start} {end}\n" for name in sizes for start, end in regions))
        options.append("--uem=uem")
    ours = score(*options, write("ref", reference), write("found", found))
    parts = 100 * totals[:3] / totals[3]
    names = "missed", "false_alarm", "confusion", "der", "seconds"
    assert [ours[name] for name in names] == pytest.approx([*parts, parts.sum(), totals[3]], abs=0.006)


def test_a_recording_without_turns_is_missed_and_one_without_a_reference_is_refused(here):
    write("ref", [*REFERENCE, Turn("b", "cy", 0, 22)])
    result = attempt("compute_der.py", "ref", write("found", REFERENCE))
    assert "der 50.00" in result.stdout and "jer 33.33" in result.stdout and "no turns in found" in result.stderr
    assert score("ref", write("empty", []))["missed"] == 100
    assert "found lacks 1 recordings of ref: b" in refusal("compute_der.py", "found", "ref")
    assert "no speech to score" in refusal("compute_der.py", "empty", "empty")


def test_an_rttm_as_users_save_it_reads_as_a_clean_one(here):
    lines = [";; made by hand", "SPKR-INFO a 1 <NA> <NA> <NA> unknown ann <NA> <NA>", ""]
    lines += ["SPEAKER\ta\t0\t8\t12\t<NA>\t<NA>\tbob\t<NA>", REFERENCE[0].line(), REFERENCE[0].line().lower()]
    Path("saved").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert read_rttm("saved") == REFERENCE


@pytest.mark.parametrize(
    "line",
    [
        "SPEAKER a 1 0 -1 <NA> <NA> ann <NA> <NA>",
        "SPEAKER a 1 0,5 1 <NA> <NA> ann <NA> <NA>",
        "SPEAKER a 1 nan 1 <NA> <NA> ann <NA> <NA>",
        "SPEAKER a 1 0 1 <NA> <NA> ann lee <NA> <NA>",
        "SPEAKER a 1 0 1 <NA> <NA> ann lee <NA>",
        "utt a 0 1",
    ],
)
def test_a_bad_line_is_named(here, line):
    Path("bad").write_text(f"{REFERENCE[0].line()}\n{line}\n")
    assert "bad:2: expected" in refusal("compute_der.py", "bad", "bad")
