import random

import numpy as np
import pytest

from sv.errors import InputError
from sv.io import columns
from sv.io.trials import known_nontargets, read_trials, write_trials

CLEAN = "ann u1 target\nann u2 nontarget\nbob u1 nontarget\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "trials").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_trials(tmp_path / "trials")

    return read


def rows(trials):
    labels = [None] * len(trials) if trials.is_target is None else trials.is_target.tolist()
    return [
        (trials.models[m], trials.tests[t], label, {word for word, flag in trials.flags.items() if flag[i]})
        for i, (m, t, label) in enumerate(zip(trials.model_index, trials.test_index, labels, strict=True))
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace(" ", " \t").replace("\n", " \n\n  "),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.strip(),
        "ann u1 TARGET\nann u2 NonTarget\nbob u1 nontarget\n",
        "ann u1 tgt\nann u2 imp\nbob u1 imp\n",
        "ann u1 1\nann u2 0\nbob u1 0\n",
        "1 ann u1\n0 ann u2\n0 bob u1\n",
    ],
)
def test_lists_as_users_save_them_read_alike(read, content):
    assert rows(read(content)) == [("ann", "u1", True, set()), ("ann", "u2", False, set()), ("bob", "u1", False, set())]


def test_speakers_called_0_and_1_are_not_taken_for_labels(read):
    assert rows(read("1 a nontarget\n0 a target\n")) == [("1", "a", False, set()), ("0", "a", True, set())]
    assert rows(read("1 a\n0 a\n")) == [("1", "a", None, set()), ("0", "a", None, set())]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no trials"),
        (" \n\n", "no trials"),
        ("a b target\n\na c traget\n", "trials:3: .*'traget'"),
        ("a b traget\n", "trials:1: .*'traget'"),
        ("1 b traget\n0 b nontarget\n", "trials:1: .*'traget'"),
        ("1 a b\n0 a c\n2 a d\n", "trials:3: expected 1 or 0"),
        ("1 a 0\n0 b 1\n", "first or the third"),
        ("a b target\na c\n", "trials:2: .*a label"),
        ("a b\na c target\n", "trials:2: .*no label"),
        ("a,b,target\n", "trials:1: .*blanks"),
        ("model test label\na b target\n", "trials:1: .*'label'"),
        ("a b target\nc d target\na b nontarget\n", "duplicate.*'a b'"),
        ("a b target\ra c nontarget\r", "trials:1: carriage return"),
        ("a b target\na\u200b c target\n", "trials:2: .*invisible"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        pytest.param("a b\n" + "x" * 2000 + " b\n", "trials:2: .*1024 bytes", id="long id"),
        pytest.param("a b\n" + "x " * 200_000, "trials:2: .*too long", id="long line"),
        pytest.param("".join(f"a b{i} target {i}\n" for i in range(200)), "100 different", id="many flags"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_selection_drops_unused_ids(read):
    chosen = read("a x target cc1\nb y nontarget\nc y target CC1\n").select(np.array([False, True, True]))
    assert (chosen.models, chosen.tests) == (["b", "c"], ["y"])
    assert rows(chosen) == [("b", "y", False, set()), ("c", "y", True, {"cc1"})]


def test_nontargets_are_flagged_all_or_none(read):
    assert known_nontargets(read(CLEAN), "trials") is None
    flagged = read("a x target known\nb x nontarget Known\nb y nontarget unknown\n")
    assert known_nontargets(flagged, "trials").tolist() == [False, True, False]
    with pytest.raises(InputError, match="1 have neither flag or both: b y"):
        known_nontargets(read("b x nontarget known\nb y nontarget\n"), "trials")


@pytest.mark.parametrize("seed", range(20))
def test_random_lists_survive_small_blocks_hash_collisions_and_rewriting(read, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 200)
    monkeypatch.setattr(columns, "_SLOT_BITS", 3)
    rng = random.Random(seed)
    ids = ["".join(rng.choices("ab-é%", k=rng.choice([1, 2, 7, 8, 9, 16, 25]))) for _ in range(25)]
    pairs = dict.fromkeys((rng.choice(ids), rng.choice(ids)) for _ in range(150))
    expected = [(*pair, rng.random() < 0.3, set(rng.sample(["cc1", "x", "y"], rng.randrange(3)))) for pair in pairs]
    text = "".join(
        rng.choice([" ", "\t", "  "]).join([model, test, "target" if label else "nontarget", *sorted(flags)])
        + rng.choice(["\n", "\r\n", " \n\n"])
        for model, test, label, flags in expected
    )
    trials = read(text)
    assert rows(trials) == expected
    assert trials.models == list(dict.fromkeys(model for model, _ in pairs))
    write_trials(tmp_path / "copy", trials)
    assert rows(read_trials(tmp_path / "copy")) == expected
    last = text.count("\n") + 1
    with pytest.raises(InputError, match=f"trials:{last}:"):
        read(text + "alone\n")


def test_damaged_lists_are_read_word_for_word_or_refused(read):
    rng = random.Random(0)
    accepted = 0
    for _ in range(600):
        data = bytearray(CLEAN.encode())
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choices(b" \t\n\r\0\x1c\xff01a", k=rng.randrange(3))
        try:
            trials = read(bytes(data))
        except InputError:
            continue
        accepted += 1
        lines = [line.split() for line in data.decode().split("\n") if line.strip()]
        assert rows(trials) == [(m, t, label in ("target", "1"), set(flags)) for m, t, label, *flags in lines]
    assert 50 < accepted < 550
