"""Fetching and preparing AN4, on a synthetic layout."""

from collections import Counter

import numpy as np
import pytest
import soundfile

from corpus import an4
from sv.errors import InputError
from sv.io.lists.datadir import DataDir
from tests.helpers import attempt, refusal, run
from tests.local.corpora import LOCAL, contents, copy_tree, rows, with_role
from tests.local.test_prepare_yoho import other_corpus

PREPARE = LOCAL / "prepare_an4.py"
SPEAKERS = ["faa", "fab", "fac", "maa", "maa2", "mab", "mac", "mad"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("an 4"), np.random.default_rng(0)
    for number, speaker in enumerate(SPEAKERS):
        folder = root / "wav" / ("an4_clstk" if number % 4 else "an4test_clstk") / speaker
        folder.mkdir(parents=True)
        for prompt, suffix in ("cen1", "wav"), ("cen2", "flac"), (f"an{number}1", "wav"), (f"an{number}2", "ogg"):
            soundfile.write(folder / f"{prompt}-{speaker}-b.{suffix}", random.uniform(-0.1, 0.1, 800), 16000)
        (folder / f"cen1-{speaker}-b.mfc").touch()
    return root


def test_drawn_speakers_enrol_on_their_census_files_and_the_others_are_anchors(corpus, here):
    result = attempt(PREPARE, corpus, "data")
    assert result.returncode == 0 and "Found 32 files, but AN4 has 1078" in result.stderr
    train, enroll, verify = (DataDir.read(here / "data" / name) for name in ("train", "enroll", "verify"))
    assert Counter(enroll.genders.values()) == {"m": 2, "f": 1} and verify.genders == enroll.genders
    assert len(train.utt2spk) == 16 and all("/cen" in path for path in train.tables["wav.scp"].values())
    assert len(verify.utt2spk) == 6 and not any("/cen" in path for path in verify.tables["wav.scp"].values())
    assert train.sessions == train.utt2spk
    anchors = {train.utt2spk[utt] for utt in with_role(here / "data/train", "anchors")}
    assert anchors == set(SPEAKERS) - enroll.spk2utt.keys()
    trials = rows(here / "data/verify/trials")
    assert len(trials) == 18
    assert {(model, utt) for model, utt, label, *_ in trials if label == "target"} == {
        (speaker, utt) for utt, speaker in verify.utt2spk.items()
    }


def test_the_draw_follows_the_seed_and_not_the_letter_case(corpus, here):
    run(PREPARE, corpus, "data")
    run(PREPARE, copy_tree(corpus, here / "copy", str.upper), "upper")
    run(PREPARE, "--seed=1", corpus, "other")
    assert contents(here / "upper", but=["wav.scp"]) == contents(here / "data", but=["wav.scp"])
    assert DataDir.read("other/enroll").genders != DataDir.read("data/enroll").genders


def test_all_an4_has_22_men_and_8_women_tested():
    assert an4.evaluation_counts({str(number): "fm"[number >= 24] for number in range(84)}) == {"m": 22, "f": 8}


def test_a_second_corpus_gives_as_many_anchors_and_only_the_opening_of_each_speaker(corpus, here):
    run(PREPARE, other_corpus(here / "other"), corpus, "data")
    train = DataDir.read("data/train")
    assert len(train.utt2spk) == 16 + 100
    assert Counter(train.subset(with_role(here / "data/train", "mismatched")).genders.values()) == {"m": 3, "f": 2}


def test_another_folder_two_copies_and_too_few_speakers_are_refused(corpus, here):
    assert "is not AN4" in refusal(PREPARE, LOCAL, "data")
    assert "only 0 speakers of gender m" in refusal(
        PREPARE, copy_tree(corpus / "wav/an4_clstk/fab", here / "a/fab").parent, "data"
    )
    copy_tree(corpus, here / "a/whole")
    assert "one copy of AN4" in refusal(PREPARE, "a", "data")


@pytest.fixture
def mirror(here, monkeypatch):
    """A local repository, whose first commit of two is pinned."""
    git = ["git", "-C", here / "mirror", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    (here / "mirror/wav").mkdir(parents=True)
    run(*git, "init")
    for content in b"RIFF\0pinned", b"RIFF\0later":
        (here / "mirror/wav/a.wav").write_bytes(content)
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Audio")
    monkeypatch.setattr(an4, "COMMIT", run(*git, "rev-parse", "HEAD~").strip())
    return here / "mirror"


def test_the_pinned_commit_is_fetched_once(mirror, here):
    an4.fetch(mirror.as_uri(), here / "downloads/an4")
    an4.fetch(str(here / "nowhere"), here / "downloads/an4")
    assert contents(here / "downloads") == {"an4/wav/a.wav": "RIFF\0pinned"}


def test_a_repository_without_the_commit_or_a_machine_without_git_leaves_no_corpus(mirror, here, monkeypatch):
    assert "cannot fetch" in refusal(LOCAL / "download_an4.py", f"--mirror={mirror.as_uri()}", "downloads/an4")
    monkeypatch.setenv("PATH", str(here))
    with pytest.raises(InputError, match="needs git"):
        an4.fetch(mirror.as_uri(), here / "downloads/an4")
    assert not list((here / "downloads").iterdir())
