import random

import numpy as np
import pytest

from sv.errors import InputError
from sv.io import text as text_files
from sv.io.lists.trials import known_nontargets, read_trials, write_trials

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
        "target ann u1\nnontarget ann u2\nnontarget bob u1\n",
        CLEAN.replace("\n", "\r"),
        CLEAN + CLEAN,
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", ", "),
        CLEAN.replace(" ", " ,"),
        "sep=;\n" + CLEAN.replace(" ", ";"),
        CLEAN.replace(" ", ";").replace("\n", ";\r\n") + ";;;\r\n",
        ",,\n \nmodel,test,label\n" + CLEAN.replace(" ", ",") + "  \n",
        "\ufeffModel ID;Test ID;Label\r\nann;u1;TRUE\r\nann;u2;FALSE\r\nbob;u1;FALSE\r\n",
        '"ann", "u1", "target"\n"ann", "u2", "nontarget"\n"bob", "u1", "nontarget"\n',
        '"ann" "u1" 1\n"ann" "u2" 0\n"bob" "u1" 0\n',
        "1,ann,u1\n0,ann,u2\n0,bob,u1\n",
        ",label,utt1,utt2\n0,1,ann,u1\n1,0,ann,u2\n2,0,bob,u1\n",
        "test enrol target\nu1 ann 1\nu2 ann 0\nu1 bob 0\n",
        "# model test label\n" + CLEAN,
        "file1,file2,same\nann,u1,Yes\nann,u2,no\nbob,u1,0.0\n",
        "left right label\n" + CLEAN,
        "Monday's trials\n\nmodel,test,label\n" + CLEAN.replace(" ", ","),
        "Trials of run 1;;\nExported;2024;\n;;\nmodel;test;label\n" + CLEAN.replace(" ", ";"),
        "Speaker verification key\nmodel\ttest\tlabel\n" + CLEAN.replace(" ", "\t"),
        "# Made by run 1\nmodel test label\n" + CLEAN,
        CLEAN.replace(" ", ",,"),
        ";ann;u1;;1\n;ann;u2;;0\n;bob;u1;;0\n",
        "model,,test,side,label\nann,,u1,,1\nann,,u2,,0\nbob,,u1,,0\n",
        "model test verdict\n" + CLEAN,
        "modelid\tsegment\tside\ttargettype\nann\tu1\ta\ttarget\nann\tu2\ta\tnontarget\nbob\tu1\ta\tnontarget\n",
        "ann u1 a target\nann u2 A nontarget\nbob u1 a nontarget\n",
        "ann u1 1 0.7\nann u2 0 -0.1\nbob u1 0 2\n",
        "ann u1 0.7 target\nann u2 -0.1 nontarget\nbob u1 2 nontarget\n",
    ],
)
def test_lists_as_users_save_them_read_alike(read, content):
    assert rows(read(content)) == [("ann", "u1", True, set()), ("ann", "u2", False, set()), ("bob", "u1", False, set())]


@pytest.mark.parametrize("content", ["To be scored\nmodel,test\na,b\n", "model,test,label\na,b,\n", ",a,,b\n"])
def test_unlabelled_lists_may_have_a_title_or_an_empty_column(read, content):
    assert rows(read(content)) == [("a", "b", None, set())]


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
        ("model,test,label\n", "no trials"),
        ("\nmodel,test,label\n\na,,target\n", "trials:4: expected two ids"),
        ("model,test,label\na,b,target\na,c\n", "trials:3: expected 1 or 0"),
        ("model,test\na,b\na,c,target\n", "trials:3: .*no more fields than the header"),
        ('a,b,target\n"a,c,target\na",d,target\n', "trials:2: a quote is not closed"),
        ("c d target\nmodel,test,label\na,b,1\n", "trials:2: a line above this header looks like a trial"),
        ("Title\n\nmodel,test,label\na,b,2\n", "trials:4: expected 1 or 0"),
        ("c,d,0\nmodel,test,label\na,b,1\n", "trials:2: a line above this header looks like a trial"),
        ("model,test,label,Label\na,b,1,0\n", "trials:1: either 'label' or 'Label' could be the label"),
        ("model test side label\na b c 1\n", "trials:2: expected a or b as the side"),
        ("a,target\nb,nontarget\n", "trials:1: expected two ids before the label"),
        ("a b target.\na c nontarget\n", "trials:1: .*'target.'"),
        ("0.7 a b\n", "trials:1: this looks like a list of scores"),
        ("a b target\nc d target\na b nontarget\n", "trials:3: duplicate trial 'a b', with another label"),
        ("model test label image\na b 1 x\na b 1 y\n", "trials:3: duplicate trial 'a b', with another image"),
        ("a b target\na\u200b c target\n", "trials:2: .*invisible"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        pytest.param("a b\n" + "x " * 200_000, "trials:2: more than 200 fields", id="long line"),
        pytest.param("".join(f"a b{i} target {i}\n" for i in range(200)), "100 different", id="many flags"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("first", ["utt1 utt2", "enroll test", "model test", "007 1e5", "NA null", "a,1 b,2", 'a" b'])
def test_ids_stay_text_and_are_not_taken_for_a_header(read, first):
    assert rows(read(f"{first} target\nc d nontarget\n")) == [(*first.split(), True, set()), ("c", "d", False, set())]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("label", [[], ["target"]])
def test_spaces_in_paths_become_underscores(read, separator, label):
    trials = read(separator.join(["ann/call 1.wav", "bob/my call.flac", *label]))
    assert (trials.models, trials.tests) == (["ann/call_1.wav"], ["bob/my_call.flac"])


def test_a_nist_key_keeps_sides_apart_and_its_other_columns_are_conditions(read, tmp_path):
    key = [
        "modelid segmentid side targettype gender phone_num_match data_source kind",
        "1001 x.sph a target male Y cmn2 ",
        "1001 x.sph b nontarget male N cmn2 known",
        "1002 y a nontarget Female N cmn2 unknown",
    ]
    expected = [
        ("1001", "x-a.sph", True, {"gender=male", "phone_num_match=y"}),
        ("1001", "x-b.sph", False, {"gender=male", "phone_num_match=n", "known"}),
        ("1002", "y-a", False, {"gender=female", "phone_num_match=n", "unknown"}),
    ]
    trials = read("\n".join(key).replace(" ", "\t"))
    assert rows(trials) == expected
    write_trials(tmp_path / "copy", trials)
    assert rows(read_trials(tmp_path / "copy")) == expected


def test_a_column_of_many_values_is_not_a_condition(read):
    assert not read("model,test,label,seconds\n" + "".join(f"a,b{i},1,{i}.5\n" for i in range(30))).flags


def test_a_repeated_pair_counts_once_with_all_its_flags(read, caplog):
    trials = read("b y 0 cc1\na x 1\nb y 0 cc2\na x 1 cc1\nb y 0\n")
    assert rows(trials) == [("b", "y", False, {"cc1", "cc2"}), ("a", "x", True, {"cc1"})]
    assert "3 lines repeat an earlier trial" in caplog.text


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


@pytest.mark.parametrize("seed", range(12))
def test_random_lists_survive_small_blocks_and_rewriting(read, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(text_files, "BLOCK_LENGTH", 200)
    rng = random.Random(seed)
    ids = ["".join(rng.choices("ab-é%", k=rng.choice([1, 2, 7, 8, 9, 16, 25]))) for _ in range(25)]
    pairs = dict.fromkeys((rng.choice(ids), rng.choice(ids)) for _ in range(150))
    expected = [(*pair, rng.random() < 0.3, set(rng.sample(["cc1", "x", "y"], rng.randrange(3)))) for pair in pairs]
    separators = [",", " , "] if seed % 2 else [" ", "\t", "  "]
    text = "".join(
        rng.choice(separators).join([model, test, "target" if label else "nontarget", *sorted(flags)])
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
        lines = [line.split() for line in data.decode().replace("\r", "\n").split("\n") if line.strip()]
        assert rows(trials) == [(m, t, label in ("target", "1"), set(flags)) for m, t, label, *flags in lines]
    assert 50 < accepted < 550
