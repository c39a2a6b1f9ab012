"""Slips on a command line: forgotten and swapped arguments, failed pipes, and files that do not belong together."""

import importlib
import inspect
import os
import re
import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from sv.io.kaldi.gmm_file import write_gmm
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import Output
from sv.io.text import write_lines, write_table
from tests.daily.stored import audio
from tests.datatools.folders import write_dir
from tests.helpers import ROOT, refusal, run
from tests.models import naive
from tests.recipes.small import scores_of

UTT2SPK = {f"s{speaker}-{take}": f"s{speaker}" for speaker in range(6) for take in range(4)}
COMMANDS = """set -e
    for job in 1 2; do acc_ubm_stats.py --job=$job/2 ubm scp:feats.scp $job.acc; done
    update_ubm.py next 1.acc 2.acc
    compute_supervectors.py ubm scp:feats.scp ark,scp:plain,plain.scp
    train_nap.py --rank=2 ark:plain utt2spk nap
    apply_nap.py nap ark:plain ark,scp:projected,projected.scp
    train_svms.py ark:plain utt2spk ark:plain utt2spk ark:svms
    train_svms.py --nap=nap ark:plain utt2spk ark:projected utt2spk ark:nap-svms
    score_svms.py --trials=trials ark:svms ark:plain scores
    train_calibration.py trials calibration a
    apply_calibration.py calibration llrs a
    compound_llr.py llrs compound
    postprocess_feats.py ark:feats.ark ark:deltas
    adapt_gmms.py --spk2utt=spk2utt ubm scp:feats.scp ark:anchors
    compute_anchor_vectors.py ubm ark:anchors scp:feats.scp ark:unwhitened
    train_whitening.py ark:unwhitened utt2spk whitening
    compute_anchor_vectors.py --transform=whitening ubm ark:anchors scp:feats.scp ark:whitened
    denoise_wav.py scp:wav.scp ark,scp:denoised,denoised.scp"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, ubm = tmp_path_factory.mktemp("made"), naive.random_gmm(0)
    write_gmm(folder / "ubm", ubm)
    write_table(folder / "utt2spk", UTT2SPK)
    write_lines(folder / "spk2utt", ["s0 s0-0 s0-1", "s1 s1-0 s1-1"])
    write_lines(folder / "trials", ["s0 s0-3 1", "s0 s1-3 0", "s1 s0-3 0", "s1 s1-3 1"])
    write_lines(folder / "pair", ["s0-0 s1-0"])
    for name in "ab":
        write_lines(folder / name, ["s0 s0-3 1", "s0 s1-3 0.5", "s1 s0-3 -1", "s1 s1-3 2"])
    write_lines(folder / "wav.scp", [f"fay {shutil.copy(audio('fay-0'), folder)}"])
    with open_writer(f"ark,scp:{folder}/feats.ark,{folder}/feats.scp") as write:
        for seed, utt in enumerate(UTT2SPK):
            write(utt, naive.draw(ubm, 200, seed))
    run(COMMANDS, cwd=folder)
    return folder


@pytest.fixture
def files(made, monkeypatch):
    monkeypatch.chdir(made)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train_calibration.py trials a b", "a, as it is not a calibration"),
        ("apply_calibration.py calibration a b", "apply_calibration.py did not write it"),
        ("apply_calibration.py calibration a llrs", "apply_calibration.py did not write it"),
        ("compound_llr.py compound llrs", "compound_llr.py did not write it"),
        ("update_ubm.py 1.acc 2.acc", "it is not a GMM"),
        ("acc_ubm_stats.py ubm scp:feats.scp next", "it is not UBM statistics"),
        ("score_svms.py ark:svms ark:plain trials", "it is not a score list"),
        ("train_nap.py ark:plain utt2spk spk2utt", "it is not a matrix"),
        ("apply_nap.py nap ark:projected ark:plain", "has been through apply_nap.py"),
        ("postprocess_feats.py ark:deltas ark:feats.ark", "has been through postprocess_feats.py"),
        ("denoise_wav.py ark:denoised scp:wav.scp", "has been through denoise_wav.py"),
        ("compute_mfcc.py ark:denoised ark,scp:out,wav.scp", "it is not an archive's scp"),
        ("compute_mfcc.py --write-utt2dur=ark,t:utt2spk scp:wav.scp ark:out", "not an archive of durations"),
        ("extract_features.py scp:wav.scp ark:out ark:vad utt2spk", "not a list of frame counts"),
        ("apply_calibration.py calibration llrs ./llrs", "both an input and the output"),
        ("score_svms.py --trials=scores ark:svms ark:plain scores", "both an input and the output"),
        ("compute_supervectors.py ubm scp:feats.scp ark:feats.ark", "both an input and the output"),
        ("copy_feats.py scp:feats.scp ark:feats.ark", "both an input and the output"),
        ("train_svms.py ark:plain utt2spk ark:plain utt2spk ark:out ark:./out", "cannot both go to"),
        (": | apply_nap.py nap ark:- ark:projected", "the table is empty"),
        (": | apply_nap.py nap scp:- ark:projected", "the table is empty"),
        (": | postprocess_feats.py ark:- ark:deltas", "found no frames"),
        (": | denoise_wav.py ark:- ark:denoised", "the table is empty"),
        (": | adapt_gmms.py --job=1/2 --spk2utt=- ubm scp:feats.scp ark:anchors", "the table is empty"),
        (": | utt2spk_to_spk2utt.py", "the table is empty"),
        (": | spk2utt_to_utt2spk.py", "the table is empty"),
        ("score_anchors.py ark:whitened ark:unwhitened pair out", "ark:unwhitened with transform=none"),
        ("score_anchors.py ark:plain ark:projected pair out", "ark:plain was made with nap=none"),
        ("score_anchors.py ark:plain ark:unwhitened pair out", "ark:plain was made with anchors=none"),
        ("train_svms.py ark:projected utt2spk ark:plain utt2spk ark:out", "ark:plain with nap=none"),
        ("score_svms.py ark:svms ark:projected out", "ark:svms was made with nap=none"),
    ],
)
def test_a_slip_is_one_error_and_changes_no_file(files, command, message):
    before = contents()
    assert message in refusal(command)
    assert contents() == before


def test_a_rerun_replaces_its_own_outputs(files):
    before = contents()
    run(COMMANDS)
    assert contents() == before


def test_a_jobs_share_may_be_empty_but_not_its_table(files, tmp_path):
    run(f"compute_supervectors.py --job=1/99 ubm scp:feats.scp ark:{tmp_path}/none")
    assert not os.path.getsize(tmp_path / "none")
    assert "found no frames" in refusal(f"compute_supervectors.py --job=1/2 ubm scp:{tmp_path}/none ark:plain")


def test_svms_trained_after_nap_score_vectors_alike_with_it_without_it_and_from_a_pipe(files, tmp_path):
    scores = []
    for table in "ark:projected", "ark:plain", "ark:cat plain |":
        run("score_svms.py", "ark:nap-svms", table, tmp_path / "scores")
        scores.append(list(scores_of(tmp_path / "scores").values()))
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, atol=1e-4)  # Margins near 1, summed in float32.


def test_a_second_nap_does_not_hide_the_first_nor_an_scp_a_mixture(files, tmp_path):
    run(f"train_nap.py --rank=1 ark:projected utt2spk {tmp_path}/second")
    assert "with nap=none" in refusal(f"apply_nap.py {tmp_path}/second ark:plain ark:-")
    run(f"head -1 plain.scp > {tmp_path}/mixed; tail -n +2 projected.scp >> {tmp_path}/mixed")
    assert "with nap=none" in refusal(f"train_nap.py --rank=1 scp:{tmp_path}/mixed utt2spk -")


def test_features_with_and_without_the_wiener_filter_do_not_meet(made, here):
    run(
        f"""set -e; rate=--sample-frequency=8000
        extract_features.py $rate scp:{made}/wav.scp ark:filtered ark:vad
        train_ubm.py --num-gauss=1 ark:filtered ubm
        compute_mfcc.py $rate scp:{made}/wav.scp ark:raw
        compute_mfcc.py $rate scp:{made}/denoised.scp ark:stored
        compute_mfcc.py $rate ark:- ark:piped < {made}/denoised
        extract_features.py $rate ark:{made}/denoised ark:twice ark:vad
        for feats in stored piped; do acc_ubm_stats.py ubm ark:$feats stats; done"""
    )
    assert "ark:raw with wiener=false" in refusal("acc_ubm_stats.py ubm ark:raw stats")
    assert "ark:twice with wiener=twice" in refusal("acc_ubm_stats.py ubm ark:twice stats")


def test_a_data_directory_survives_being_taken_for_the_output(here):
    for name in "abc":
        write_dir(name, utt2spk=f"{name}-1 {name}")
    before = contents()
    assert "holds none of these utterances" in refusal("combine_data.py a b c")
    assert contents() == before
    run("combine_data.py all a b && combine_data.py all a b c")
    assert not Path("all/.backup").exists()
    run("subset_data_dir.py a 1 all")
    assert Path("all/.backup/utt2spk").read_text() == "a-1 a\nb-1 b\nc-1 c\n"


def test_every_output_in_a_usage_text_is_guarded():
    for tool in (ROOT / "sv/bin").glob("[!_]*.py"):
        module = importlib.import_module(f"sv.bin.{tool.stem}")
        synopsis = re.search(r"Usage:(.*?)e\.g\.", module.__doc__, re.DOTALL)[1]
        # Data directories are backed up, a plot is told by its extension, and a tool names the files in its folder.
        exempt = {
            "data-out",
            "plot-out",
            *(f"{kind}-dir-out" for kind in ("backend", "calibration", "kernel", "scores", "vector")),
        }
        outputs = set(re.findall(r"<([\w-]*(?:-out|wspecifier))>", synopsis)) - exempt
        marks = [mark for p in inspect.signature(module.main).parameters.values() for mark in get_args(p.annotation)]
        assert sum(isinstance(mark, Output) for mark in marks) == len(outputs), tool.name
