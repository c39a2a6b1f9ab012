import random
import shlex
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from corpus import sre_protocol
from corpus.demo import write_list, write_sphere
from corpus.sre_lists import CORPORA, Label, Side
from corpus.sre_tables import CORE_KEY
from corpus.voices import speak
from sv.io.audio import read_audio
from sv.io.audio.commands import recognise
from sv.io.kaldi.tables import read_arrays
from sv.io.lists.datadir import DataDir, combine
from tests.helpers import attempt, refusal, run
from tests.local.corpora import LOCAL, contents, copy_tree, corpus_options, rows, with_role

PREPARE = LOCAL / "prepare_sre12.py"
SETS = ("train", "dev", "dev_enroll", "eval", "eval_enroll", "core", "core_enroll")


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    root = tmp_path_factory.mktemp("the discs")
    run(LOCAL / "make_sre12_demo.py", "--seconds=0.05", root)
    return root


@pytest.fixture(scope="module")
def data(discs, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    run(PREPARE, *corpus_options(discs), data)
    return data


@pytest.fixture
def copy(discs, tmp_path):
    return copy_tree(discs, tmp_path / "copy")


def prepare(root, data, *options, without=()):
    """Returns the log."""
    result = attempt(PREPARE, *corpus_options(root, without), *options, data)
    assert result.returncode == 0, result.stderr
    return result.stderr


def audio(data, *names):
    return {value for name in names for value in DataDir.read(data / name).tables["wav.scp"].values()}


def append(path, *lines):
    path.write_text(path.read_text() + "".join(f"{line}\n" for line in lines))


def test_each_corpus_has_the_roles_of_the_paper(data):
    def corpora(role):
        wavs = DataDir.read(data / "train").tables["wav.scp"]
        return {name for name in CORPORA for utt in with_role(data / "train", role) if f"/{name}/" in wavs[utt]}

    assert corpora("ubm") == corpora("background") == corpora("znorm") == corpora("anchors") == {"sre04"}
    assert corpora("tnorm") == {"sre05"}
    assert corpora("nap") == {"sre04", "sre06", "sre08", "sre08-followup", "sre10"}


def test_training_has_no_tested_audio_and_no_eval_enrolment(data):
    assert not audio(data, "train") & audio(data, "dev", "eval", "core", "eval_enroll")
    assert audio(data, "dev_enroll") <= audio(data, "train")
    for name in ("dev", "eval", "core"):
        assert not audio(data, name) & audio(data, f"{name}_enroll")
    assert not any("summed" in value for value in audio(data, *SETS))


def test_every_side_holds_the_voice_of_its_speaker_under_one_id(discs, data):
    known = combine(DataDir.read(data / name) for name in SETS if name != "core")
    assert len(known.spk2utt) == 2 * (24 + 12 + 3 + 24 + 2)
    for utt, value in known.tables["wav.scp"].items():
        speaker = int(known.utt2spk[utt])
        session = str(recognise(value).source.relative_to(discs))
        voice = speak(speaker + 181000 * (speaker < 10000), known.genders[str(speaker)], session, 0.05)
        assert np.corrcoef(read_audio(value)[0], voice)[0, 1] > 0.9


def test_trials_are_all_pairs_of_one_gender_and_know_who_is_enrolled(data):
    for name in ("dev", "eval"):
        models, tests = DataDir.read(data / f"{name}_enroll").genders, DataDir.read(data / name)
        expected = {
            (model, utt): "target" if model == speaker else "known" if speaker in models else "unknown"
            for model in models
            for utt, speaker in tests.utt2spk.items()
            if models[model] == tests.genders[speaker]
        }
        assert {(row[0], row[1]): row[-1] for row in rows(data / name / "trials")} == expected
        assert set(expected.values()) == {"target", "known", "unknown"}


def test_the_core_task_follows_the_key_and_its_microphones_are_read_at_8_khz(discs, data):
    key = [line.split(",") for line in (discs / "keys" / CORE_KEY).read_text().splitlines()[1:]]
    wavs = DataDir.read(data / "core").tables["wav.scp"]
    decodings = {utt: recognise(value) for utt, value in wavs.items()}
    for (model, utt, *words), (speaker, path, side, kind, _, *flags) in zip(
        rows(data / "core/trials"), key, strict=True
    ):
        assert (model, decodings[utt].source.name, "ab"[decodings[utt].channel]) == (speaker, Path(path).name, side)
        assert words == kind.split("_")[::-1] + [f"cc{n}" for n, flag in enumerate(flags, 1) if flag == "Y"]
    samples, rate = read_audio(next(value for value in wavs.values() if "mic_int" in value))
    assert (len(samples), rate) == (400, 8000)


@pytest.mark.kaldi
def test_kaldi_reads_both_sides_and_the_microphones_through_wav_scp(data, tmp_path):
    wavs = DataDir.read(data / "core").tables["wav.scp"]
    kinds = {("mic_int" in value, recognise(value).channel): f"{utt} {value}\n" for utt, value in wavs.items()}
    (tmp_path / "wav.scp").write_text("".join(kinds.values()))
    run("compute-mfcc-feats", "--sample-frequency=8000", "scp:wav.scp", "ark:feats.ark", cwd=tmp_path)
    assert [len(feats) for _, feats in read_arrays(f"ark:{tmp_path}/feats.ark")] == [3, 3, 3]


@pytest.mark.parametrize("seed", range(5))
def test_any_split_is_disjoint_with_about_twice_the_enrolment_in_eval(seed):
    draw = random.Random(seed)
    labels = [
        Label(Side(draw.choice(sre_protocol.SPLIT_CORPORA), f"{speaker}x{i}", "a"), str(speaker), "mf"[speaker % 2])
        for speaker in range(600)
        for i in range(draw.randint(1, 30))
    ]
    labels.append(Label(Side("sre04", "old", "a"), "0", "m"))
    partitions = sre_protocol.split(labels, seed)
    assert partitions == sre_protocol.split(labels[::-1], seed) != sre_protocol.split(labels, seed + 1)
    used = [part.enrolment + part.tests for part in partitions.values()]
    assert max(Counter(used[0] + used[1]).values()) == 1
    speakers = [{label.speaker for label in part} for part in used]
    assert not speakers[0] & speakers[1]
    assert "0" not in speakers[0] | speakers[1]
    assert 1.7 < len(partitions["eval"].enrolment) / len(partitions["dev"].enrolment) < 2.3


def test_a_recording_issued_in_two_corpora_counts_once():
    labels = [Label(Side(corpus, "x", "a"), speaker, "m") for corpus, speaker in [("sre06", "1"), ("sre08", "2")]]
    assert sre_protocol.without_reissues([Label(Side("sre10", "x", "a"), "1", "m"), *labels]) == labels


def test_an_upper_case_copy_gives_the_same_lists(discs, data, tmp_path):
    root = copy_tree(discs, tmp_path / "copy", lambda path: path.split("/")[0] + path[path.index("/") :].upper())
    prepare(root, tmp_path / "data")
    assert contents(tmp_path / "data", but=["wav.scp"]) == contents(data, but=["wav.scp"])


def test_missing_training_files_are_reported_and_missing_tests_are_refused(copy, tmp_path):
    lost = min(copy.glob("sre10/**/tel/*.sph"))
    lost.unlink()
    assert f"sre10: leaving out 1 listed files that are missing: {lost.stem}" in prepare(copy, tmp_path / "data")
    assert "core: 1 of 292 enrolment sides are missing" in (tmp_path / "data/notes").read_text()
    min(copy.glob("sre12/**/i*.sph")).unlink()
    assert "lacks 1 of the core task's 200 test sides" in refusal(PREPARE, *corpus_options(copy), tmp_path / "data")


def test_a_base_name_may_recur_between_corpora_or_as_a_copy_but_not_as_another_file(copy, data, tmp_path):
    first, second, third = sorted(copy.glob("sre04/**/*.sph"))[:3]
    (copy / "sre04/another disc").mkdir()
    shutil.copy(first, copy / "sre04/another disc" / first.name)
    shutil.copy(first, copy / "sre04/another disc" / second.name)
    shutil.copy(min(copy.glob("sre05/**/*.sph")), copy / "sre05" / third.name)
    append(copy / "keys/speaker_list", f"7777 f sre2005 {third.stem} A")
    assert "sre04: leaving out 1 base names that different files share" in prepare(copy, tmp_path / "data")
    before, after = DataDir.read(data / "train").utt2spk, DataDir.read(tmp_path / "data/train").utt2spk
    assert [utt.split("-")[1:3] for utt in before.keys() - after.keys()] == [["sre04", second.stem]]
    assert after.keys() - before.keys() == {f"7777-sre05-{third.stem}-a"}


def test_summed_channels_are_left_out_wherever_they_lie(copy, data, tmp_path):
    for path in ("sre04/both.sph", "sre06/mono.sph"):
        write_sphere(copy / path, [np.ones(80)])
    summed = min(copy.glob("sre08/**/summed/*.sph")).stem
    lines = ["7001 m sre04 both A", "7002 m sre04 both B", "7003 m sre06 mono A", f"7004 m sre08 {summed} A"]
    append(copy / "keys/speaker_list", *lines)
    log = prepare(copy, tmp_path / "data")
    assert log.count("1 files with both sides summed in one channel") == 2
    assert contents(tmp_path / "data", but=["wav.scp"]) == contents(data, but=["wav.scp"])


@pytest.mark.parametrize(
    ("without", "tests", "note"),
    [
        (["sre12"], "dev eval", "without sre12: no core task"),
        (["sre04"], "dev eval core", "without sre04: SRE05 is the background"),
        (["sre05", "sre08-followup"], "dev eval core", "without sre05: SRE04 is the T-norm cohort"),
        (["sre06", "sre08"], "core", "no DEV: too few speakers"),
        (["sre06", "sre08", "sre10"], "core", "4800 of 5200 trials are left out, as 48 targets have no usable audio"),
    ],
)
def test_what_can_run_without_some_corpora_is_prepared(discs, tmp_path, without, tests, note):
    assert note in prepare(discs, tmp_path, without=without)
    assert note in (tmp_path / "notes").read_text()
    assert [row[0] for row in rows(tmp_path / "test2enroll")] == tests.split()
    assert all(with_role(tmp_path / "train", role) for role in ("ubm", "background", "nap", "tnorm", "znorm"))


@pytest.mark.parametrize(
    ("without", "message"),
    [
        (["sre04", "sre05"], "nothing can run without --sre04"),
        (["sre06", "sre08", "sre10", "sre12"], "nothing to test"),
        (["sre06", "sre08", "sre12"], "nothing to test: no DEV"),
        (["keys"], "--sre04: no table names the speaker of any of its files; give --keys the speaker_list of"),
    ],
)
def test_when_nothing_can_run_the_user_is_told_what_is_missing(discs, tmp_path, without, message):
    assert message in refusal(PREPARE, *corpus_options(discs, without), tmp_path)


def test_absent_sre12_tables_are_named(copy, tmp_path):
    shutil.rmtree(copy / "keys/NIST_SRE12_target_speaker_tables_v3")
    log = prepare(copy, tmp_path / "data")
    assert "put NIST_SRE12_evaluation_release_target_speaker_2_files_map.v3.txt" in log
    assert "4 targets have no usable audio" in log
    (copy / "keys" / CORE_KEY).unlink()
    assert f"no core task: it needs {CORE_KEY}" in prepare(copy, tmp_path / "data")


def test_plain_lists_stand_in_for_nists_tables(copy, data, tmp_path):
    enrolment = DataDir.read(data / "core_enroll")
    targets = [" ".join([spk, enrolment.genders[spk], *utt.split("-")[1:]]) for utt, spk in enrolment.utt2spk.items()]
    trials = [
        " ".join([model, *utt.split("-")[1:3], *(word for word in words if word != "nontarget")])
        for model, utt, *words in rows(data / "core/trials")
    ]
    (copy / "keys/sre12_targets").write_text("\n".join(targets))
    (copy / "keys/sre12_trials.txt").write_text("\n".join(trials))
    for corpus in ("sre08", "sre10"):
        (copy / f"keys/speaker_list_{corpus}").write_text("\n".join(line for line in targets if corpus in line))
    for table in [*copy.rglob("*files_map*"), *copy.rglob("*.key"), *copy.rglob("*.trn"), copy / "keys" / CORE_KEY]:
        table.write_text("not understood\n" * 2)
    prepare(copy, tmp_path / "data")
    assert contents(tmp_path / "data", but=["wav.scp", "index"]) == contents(data, but=["wav.scp", "index"])


def test_nists_index_orders_the_trials_and_is_enough_for_scores(copy, data, tmp_path):
    index = [f"{row[2]}\n" for row in rows(data / "core/index")][::-1]
    (copy / "keys/core.ndx").write_text("".join(index))
    prepare(copy, tmp_path / "data")
    assert rows(tmp_path / "data/core/trials") == rows(data / "core/trials")[::-1]
    assert rows(tmp_path / "data/core/index") == rows(data / "core/index")[::-1]
    (copy / "keys/core.ndx").write_text("".join(index[1:]))
    assert "differ in 1 trials" in refusal(PREPARE, *corpus_options(copy), tmp_path / "data")
    (copy / "keys" / CORE_KEY).unlink()
    prepare(copy, tmp_path / "data")
    assert rows(tmp_path / "data/core/trials") == [row[:2] for row in rows(data / "core/trials")[::-1][1:]]


def test_a_side_tried_against_both_genders_is_a_test_for_each_and_a_repeated_trial_is_refused(copy, tmp_path):
    key = copy / "keys" / CORE_KEY
    _, path, side, *_ = key.read_text().splitlines()[1].split(",")
    line = f"190302,{path},{side},known_nontarget,,Y,N,N,N,N"
    append(key, line)
    prepare(copy, tmp_path / "data")
    genders = DataDir.read(tmp_path / "data/core").genders
    assert [gender for utt, gender in genders.items() if Path(path).name[:6] in utt] == ["f", "m"]
    append(key, line)
    assert "listed twice" in refusal(PREPARE, *corpus_options(copy), tmp_path / "data")


def as_kaldi_prepares_it(data, corpus, folder):
    """One corpus as a data directory, with other utterance ids and sph2pipe commands."""
    everything = combine(DataDir.read(data / name) for name in SETS)
    tables = {"utt2spk": {}, "wav.scp": {}, "spk2gender": everything.genders}
    for number, (utt, value) in enumerate(everything.tables["wav.scp"].items()):
        if f"/{corpus}/" in value:
            path, channel, *_ = recognise(value)
            channel = channel if corpus != "sre04" else "ab".index(utt[-1])
            new = f"{everything.utt2spk[utt]}_{number}"
            tables["utt2spk"][new] = everything.utt2spk[utt]
            tables["wav.scp"][new] = f"sph2pipe -f wav -p -c {channel + 1} {shlex.quote(str(path))} |"
    DataDir(tables).write(folder)
    return f"--{corpus}={folder}"


def test_data_directories_stand_in_for_discs(discs, data, tmp_path):
    replaced = ("sre04", "sre08", "sre12")
    options = [as_kaldi_prepares_it(data, corpus, tmp_path / corpus) for corpus in replaced]
    tables = shutil.copytree(discs / "keys", tmp_path / "keys")
    shutil.copytree(discs / "sre12/docs", tables / "docs")
    prepare(discs, tmp_path / "data", *options, f"--keys={tables}", without=(*replaced, "keys"))
    assert contents(tmp_path / "data", but=["wav.scp"]) == contents(data, but=["wav.scp"])
    (tmp_path / "sre04/spk2gender").unlink()
    assert "no spk2gender" in refusal(PREPARE, *corpus_options(discs, replaced), *options, tmp_path / "data")


def write_i4u(data, folder):
    """Lists in I4U's layout for the demo's sides. Returns the DEV enrolment and tests, as our utterance ids."""
    known = combine(DataDir.read(data / name) for name in SETS if name != "core")
    words = {"m": "male", "f": "female"}
    lists = {
        "all_files.lst": ["fishe1/fe_03_00001A FISHE2602 male", "mix12/data/mic_int/a-b/iaaboa_sre12A M_ID_X male"]
    }
    enrolment, tests = set(), set()
    for utt, speaker in known.utt2spk.items():
        if "followup" in utt:
            continue
        _, corpus, name, side = utt.split("-")
        gender = words[known.genders[speaker]]
        name = f"data/tel_phn/taaaaa-tdzzzz/{name}_sre12" if corpus == "sre12" else name
        paths = [
            f"mix{corpus[3:]}/{name}{side.upper()}",
            f"denoised/mix{corpus[3:]}/{speaker}-{name}{side.upper()}-6dB",
        ]
        lists["all_files.lst"] += [f"{path} MIX{speaker} {gender}" for path in paths]
        if corpus == "sre08" and int(speaker) <= 190310:
            enrolment.add(utt)
            lists.setdefault(f"protocols/{gender}/dev/for_models.lst", []).extend(
                f"{path} MIX{speaker} MIX{speaker}" for path in paths
            )
        elif (corpus == "sre10" and int(speaker) <= 190314) or corpus == "sre12" or utt == min(known.spk2utt["9101"]):
            tests.add(utt)
            lists.setdefault(f"protocols/{gender}/dev/for_probes.lst", []).extend(f"{p} MIX{speaker}" for p in paths)
    for name, lines in lists.items():
        write_list(folder / "package/prism" / name, lines)
    return enrolment, tests


def test_the_i4u_lists_give_dev_and_are_enough_for_the_speakers(discs, data, tmp_path):
    enrolment, tests = write_i4u(data, tmp_path / "i4u")
    out = tmp_path / "data"
    prepare(discs, out, f"--i4u={tmp_path / 'i4u'}", without=["keys", "sre08-followup"])
    assert DataDir.read(out / "dev_enroll").utt2spk.keys() == enrolment
    assert DataDir.read(out / "dev").utt2spk.keys() == tests
    kinds = {(row[1][:6], row[-1]) for row in rows(out / "dev/trials")}
    assert {("190301", "target"), ("190301", "known"), ("190311", "unknown"), ("190401", "unknown")} <= kinds
    assert len(rows(out / "dev/trials")) == 5 * len(tests)
    assert contents(out / "eval") == contents(data / "eval")
    assert not audio(out, "train") & audio(out, "dev", "eval", "eval_enroll")
    cohort = {utt for utt in with_role(data / "train", "tnorm") if not utt.startswith("9101-")}
    assert with_role(out / "train", "tnorm") == cohort
    assert with_role(out / "train", "ubm") == with_role(data / "train", "ubm")
    notes = (out / "notes").read_text()
    assert "the EVAL lists are ours" in notes
    assert f"20 of their 20 enrolment sides and {len(tests)} of their {len(tests)} tests" in notes

    prepare(discs, out, f"--i4u={tmp_path / 'i4u'}", without=["sre12"])
    assert f"{len(tests) - 4} of their {len(tests)} tests" in (out / "notes").read_text()


def test_faulty_i4u_lists_are_named(discs, data, tmp_path):
    write_i4u(data, tmp_path)
    command = PREPARE, *corpus_options(discs), f"--i4u={tmp_path}", tmp_path / "data"
    models, probes = (tmp_path / f"package/prism/protocols/male/dev/for_{kind}.lst" for kind in ("models", "probes"))
    append(probes, " ".join(rows(models)[0][:2]))
    assert "as enrolment and as a test" in refusal(*command)
    probes.write_text("mix08/tabcd MIX190301\n")
    assert "for_probes.lst:1: expected a corpus, a base name and a side" in refusal(*command)
    probes.unlink()
    assert "0 files named male/dev/for_probes.lst" in refusal(*command)


def test_a_tested_recording_does_not_train_under_the_name_of_another_corpus():
    tested, reissue, other = (
        Label(Side(c, n, "a"), "1", "m") for c, n in [("sre08", "x"), ("sre06", "x"), ("sre06", "y")]
    )
    background = Label(Side("sre04", "z", "a"), "2", "m")
    roles = sre_protocol.training_roles([background, reissue, other], {"dev": sre_protocol.Partition([], [tested])})
    assert roles.keys() == {background, other}
