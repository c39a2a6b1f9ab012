"""egs/custom on the other kinds of directory that Kaldi users have."""

from pathlib import Path

import numpy as np
import pytest

from sv.io.audio import read_audio, wav_bytes
from sv.io.text import read_table, write_table
from tests.helpers import ROOT, attempt, refusal, run
from tests.recipes.demos import eers
from tests.recipes.small import RUN, SETS, SMALL, all_scores, assert_same_scores, scores_of, write_task

pytestmark = pytest.mark.slow

# Like queue.pl, it passes on nothing but the directory, and its jobs have no pipefail.
BARE_LAUNCHER = r"""#!/bin/bash
while [[ $1 == --* ]]; do shift 2; done
last=1
if [[ $1 == JOB=1:* ]]; then last=${1#JOB=1:}; shift; fi
log=$1; shift
for job in $(seq "$last"); do
  mkdir -p "$(dirname "${log//JOB/$job}")"
  env -i PATH=/usr/bin:/bin bash -c ". ./path.sh; ${*//JOB/$job}" > "${log//JOB/$job}" 2>&1 || exit 1
done
"""


def test_segments_relative_paths_no_genders_and_voxceleb_trials(here):
    options = write_task(here)
    for name in SETS:
        utts = read_table(f"{name}/utt2spk")
        write_table(f"{name}/wav.scp", {f"rec-{utt}": f"{name}/{utt}.wav" for utt in utts})
        write_table(f"{name}/segments", {utt: f"rec-{utt} 0.25 -1" for utt in utts})
        (here / name / "spk2gender").unlink()
    pairs = [(a, b) for a in read_table("enroll/utt2spk") for b in read_table("test/utt2spk")]
    (here / "trials").write_text("".join(f"{int(a[:3] == b[:3])} {a} {b}\r\n" for a, b in pairs))
    result = attempt(RUN, *options, *SMALL, "--work", "work", "--max-background", "144")
    assert "Sampled 48 of the 64 training utterances" in result.stderr
    assert result.returncode == 0 and "anti-model and compound scores need models that are speakers" in result.stderr, (
        result.stderr
    )
    scores = all_scores(here / "work")
    assert list(scores["test/fusion"]) == [" ".join(pair) for pair in pairs]
    assert not any("anti" in system or "compound" in system for system in scores)
    assert eers(here / "work")["test", "fusion"] < 25
    run("validate_data_dir.sh", "--no-text", "work/data/train")
    assert len(read_table("work/exp/sets/background/utt2spk")) <= 144
    assert len(read_table("work/exp/sets/ubm/utt2spk")) == 64
    run(ROOT / "steps/score_trials.sh", "--nj", "3", "work/exp/system", "enroll", "test", "trials", "again")
    assert_same_scores(all_scores(here / "again"), {"test/fusion": scores["test/fusion"]})
    assert eers(here / "again") == pytest.approx({("test", "fusion"): eers(here / "work")["test", "fusion"]}, abs=0.5)


@pytest.mark.kaldi
def test_kaldis_features_without_audio_through_a_launcher_that_keeps_only_kaldis_contract(here):
    options = write_task(here)
    for name in SETS:
        run(
            f"""compute-mfcc-feats --sample-frequency=8000 scp:{name}/wav.scp ark:- |
              copy-feats --compress ark:- ark,scp:{name}/feats.ark,{name}/feats.scp &&
            compute-vad scp:{name}/feats.scp ark,t,scp:{name}/vad.ark,{name}/vad.scp &&
            rm {name}/*.wav {name}/wav.scp"""
        )
    (here / "bare.sh").write_text(BARE_LAUNCHER)
    (here / "bare.sh").chmod(0o755)
    run(
        RUN,
        *options,
        *SMALL,
        "--work",
        "work",
        "--preset",
        "svm-paper",
        "--cmd",
        "./bare.sh --mem 1G",
        "--calibrate",
        "false",
    )
    assert eers(here / "work")["test", "anti_compound"] < 35
    assert (here / "work/exp/scores/calibrated").read_text() == ""


def test_a_speaker_without_speech_is_not_enrolled_and_too_few_sessions_leave_scores_uncalibrated(here):
    options = [*write_task(here), *SMALL, "--work", "work", "--preset", "anchor-paper"]
    write_table("train/utt2session", read_table("train/utt2spk"))
    (here / "enroll/s20-a0.wav").write_bytes(wav_bytes(np.zeros(8000), 8000))
    (here / "enroll/s20-a1.wav").write_bytes(b"not audio")
    result = attempt(RUN, *options)
    assert result.returncode != 0 and "2 of 12 utterances in data/enroll are unusable" in result.stderr
    result = attempt(RUN, "--work", "work", "--stage", "1", "--max-skipped", "20")
    assert result.returncode == 0 and "Cannot calibrate" in result.stderr, result.stderr
    scores = all_scores(here / "work")
    assert "test/svm" in scores and "test/svm_compound" not in scores
    assert not any(pair.startswith("s20 ") for own in scores.values() for pair in own)


def test_too_few_background_speakers_are_named_as_the_cause(here):
    options = write_task(here)
    run("subset_data_dir.sh", "--first", "train", "8", "few")
    result = attempt(RUN, *options[2:], "--train", "few", "--work", "work", "--preset", "anchor-paper")
    assert result.returncode != 0 and "would have 2 speakers with usable speech, and needs at least 4" in result.stderr
    assert "stage 0 did not finish" in result.stderr
    assert "give --train" in refusal(RUN, "--work", "other")


def test_streams_at_two_rates_train_on_wideband_audio_and_their_system_refuses_narrower_audio(here):
    options = write_task(here, rate=16000)
    (here / "narrow.conf").write_text("mfcc_config=conf/mfcc_tuned.conf\nnum_gauss=4\n")
    run(RUN, *options, *SMALL, "--work", "work", "--preset", "wideband", "--streams", "svm narrow.conf")
    scores = all_scores(here / "work")
    assert {"test/svm", "test/narrow", "test/fusion"} < scores.keys() and "test/anchor_rank" not in scores
    assert (here / "work/data/band").read_text() == "16000\n"
    assert len(read_table("work/exp/sets/background/utt2spk")) > 0.95 * 3 * 64
    run("score_trials.py", "work/exp/system", "enroll", "test", "trials", "again")
    assert scores_of(here / "again") == pytest.approx(scores["test/fusion"], abs=1e-3)
    narrow = ROOT / "tests/fixtures/daily_v1/audio/fay-0.wav"
    assert "needs 16000 Hz or more" in refusal("compare_speakers.py", "work/exp/system", narrow, "test/s20-b0.wav")


def test_audio_that_a_command_hides_is_trained_on_again_and_a_later_stage_still_runs(here):
    options = [*write_task(here), *SMALL, "--work", "work", "--preset", "anchor-paper", "--nj", "1"]
    wavs = read_table("train/wav.scp")
    write_table("train/wav.scp", {utt: f"bash -c 'cat <train/{utt}.wav'|" for utt in wavs})
    run(RUN, *options, "--stop-stage", "1")
    result = attempt(RUN, *options, "--stage", "2", "--stop-stage", "2")
    assert result.returncode == 0 and "Cannot tell whether what data/train reads has changed" in result.stderr
    before = (here / "work/exp/ubm/final.dubm").read_bytes()
    for path in wavs.values():
        samples, rate = read_audio(path)
        Path(path).write_bytes(wav_bytes(np.diff(samples), rate))
    result = attempt(RUN, *options, "--stop-stage", "2")
    assert result.returncode == 0 and "reusing" not in result.stderr
    assert (here / "work/exp/ubm/final.dubm").read_bytes() != before
