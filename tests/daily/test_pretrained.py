"""The ready-made system."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.frontend.resample import resample
from sv.io.audio import read_audio, wav_bytes
from sv.io.lists.datadir import DataDir
from sv.network.files import optional_import
from sv.system.backends.compensated import CompensatedCosine
from sv.system.extractors.network import Embedding
from sv.system.saving import save_system
from sv.system.system import System
from tests.daily.stored import SYSTEM, audio, fields, score_lines
from tests.helpers import ROOT, attempt, refusal, run
from tests.network.models import write_network

SHIPPED = ROOT / "sv/pretrained"


def test_the_package_holds_only_a_small_back_end(here):
    files = [path for path in SHIPPED.rglob("*") if path.is_file()]
    names = ["final.mat", "local.mat", "neural_compensated.json", "system.json", "whitening.mat"]
    assert sorted(path.name for path in files) == names and sum(path.stat().st_size for path in files) < 1e6
    system = daily.System("pretrained")
    assert (system.binding("store"), system.binding("index")) == ("pretrained-campplus",) * 2  # Users' stores say so.
    assert system.band == 16000 and system.outputs[system.scores].calibration


def test_a_folder_of_that_name_wins(here):
    Path("pretrained").mkdir()
    with pytest.raises(InputError, match="unless a folder here has that name"):
        daily.System("pretrained")
    shutil.copytree(SYSTEM, "pretrained", dirs_exist_ok=True)
    assert daily.System("pretrained").id == daily.System(SYSTEM).id


def test_any_other_network_is_refused_whatever_its_name(here, monkeypatch):
    monkeypatch.setenv("SV_MODELS", "models")
    command = "compare_speakers.py", "pretrained", audio("fay-0"), audio("fay-1")
    assert "SV_MODELS is models, which is not a folder" in refusal(*command)
    Path("models").mkdir()
    write_network("models/campplus.onnx", ("feature", "embedding"))
    Path("models/broken.onnx").write_text("version https://git-lfs")
    error = refusal(*command)
    assert "campplus.onnx computes other embeddings" in error and "broken.onnx is not a usable ONNX model" in error


@pytest.fixture
def people(speech_data, here, monkeypatch):
    """Two women's wideband sentences, for a system that finds the network in SV_MODELS."""
    monkeypatch.setenv("SV_MODELS", str(speech_data / "models"))
    return [sorted(speech_data.glob(f"an4/wav/an4_clstk/{name}/cen*.opus")) for name in ("fbbh", "fclc")]


@pytest.mark.speech
def test_another_export_of_the_weights_gives_the_same_scores_and_changed_weights_are_refused(
    people, speech_data, monkeypatch
):
    onnx, pair = optional_import("onnx"), people[0][:2]
    expected = daily.compare(daily.System("pretrained"), *pair).llr
    model = onnx.load(speech_data / "models/campplus.onnx")
    for node in model.graph.node:  # As sherpa-onnx exports it.
        node.input[:] = ["x" if name == "feature" else name for name in node.input]
    model.graph.input[0].name = "x"
    onnx.helper.set_model_props(model, {"framework": "3d-speaker", "sample_rate": "16000", "normalize_samples": "1"})
    onnx.save(model, "b.ONNX", "protobuf")
    write_network("a.onnx")
    monkeypatch.setenv("SV_MODELS", ".")
    assert daily.compare(daily.System("pretrained"), *pair).llr == pytest.approx(expected, abs=1e-3)
    model.graph.node.append(onnx.helper.make_node("Relu", ["embedding"], ["rectified"]))
    model.graph.output[0].name = "rectified"
    onnx.save(model, "b.ONNX", "protobuf")
    with pytest.raises(InputError, match=r"b\.ONNX computes other embeddings"):
        daily.compare(daily.System("pretrained"), *pair)


@pytest.mark.speech
def test_it_takes_telephone_and_wideband_audio_alike_and_mixed(people):
    system, store = daily.System("pretrained"), daily.Store("speakers")

    def both(file):
        return file, wav_bytes(resample(*read_audio(file), 8000), 8000)

    for name, files in zip(("wide", "narrow"), zip(*map(both, people[0][:3]), strict=True), strict=True):
        daily.enroll(system, store, name, files)
        true, other = ([daily.verify(system, store, name, each).llr for each in both(own[3])] for own in people)
        assert min(true) > max(4, *other)


def retrained(shipped):
    """As a recipe would leave it, with its own network and another back end."""
    (stream,) = (part := shipped.parts["all"]).streams
    parameters = dict(stream.backend.parameters)
    parameters["whitening"] = np.float32(np.linspace(0.5, 1.5, 192)[:, None] * parameters["whitening"])
    extractor = Embedding(stream.extractor.options, stream.extractor.network.model)
    stream = replace(stream, extractor=extractor, backend=CompensatedCosine(stream.backend.options, parameters))
    return System({"all": replace(part, streams=[stream])}, shipped.band)


@pytest.mark.speech
def test_stores_and_indexes_survive_a_retraining_of_the_back_end(people):
    before, tests = daily.System("pretrained"), [own[3] for own in people]
    save_system(retrained(before), "system")
    run(ROOT / "local/pack_pretrained.py", "system", "later")
    after = daily.System("later")
    for system, name in (before, "old"), (after, "new"):
        for speaker, own in zip("ab", people, strict=True):
            daily.enroll(system, daily.Store(name), speaker, own[:2])
    daily.build_index(before, "index", tests)
    earlier = daily.identify(before, daily.Store("old"), tests[0])
    old, new = (daily.identify(after, daily.Store(name), tests[0]) for name in ("old", "new"))
    assert old == new != earlier and not list(Path("later").rglob("*.onnx"))
    assert daily.search(after, daily.Index("index"), people[1][0])[0].key == str(tests[1])


def test_no_other_system_is_packed_as_the_ready_made_one(here):
    assert "is not made of CAM++" in refusal(ROOT / "local/pack_pretrained.py", SYSTEM, "out")


@pytest.mark.speech
def test_the_tools_for_lists_take_it_and_agree_with_verification(people):
    for name, files in ("enroll", slice(2)), ("test", slice(2, 3)):
        wavs = {f"{file.parent.name}-{file.stem}": str(file) for own in people for file in own[files]}
        DataDir({"wav.scp": wavs, "utt2spk": {utt: utt[:4] for utt in wavs}}).write(name)
    Path("trials").write_text("".join(f"fbbh {utt} {'non' * (utt[:4] != 'fbbh')}target\n" for utt in wavs))
    run("score_trials.py", "pretrained", "enroll", "test", "trials", "scores")
    run(ROOT / "steps/score_trials.sh", "--nj=1", "pretrained", "enroll", "test", "trials", "new")
    run("enroll_speaker.py", "pretrained", "speakers", "fbbh", *people[0][:2])
    verdicts = [attempt("verify_speaker.py", "pretrained", "speakers", "fbbh", file) for file in wavs.values()]
    assert [verdict.returncode for verdict in verdicts] == [0, 1]
    for file in "scores", "new/exp/scores/test/neural_compensated":
        expected = [float(fields(verdict.stdout)["llr"]) for verdict in verdicts]
        assert [line[2] for line in score_lines(Path(file))] == pytest.approx(expected, abs=1e-3)


@pytest.mark.speech
def test_an_adapted_copy_holds_no_network_and_takes_the_same_stores(people, speech_data):
    Path("calls").mkdir()
    for file in sorted(speech_data.glob("an4/wav/an4_clstk/*/cen7-*.opus"))[3:69]:
        Path("calls", f"{file.stem}.wav").write_bytes(wav_bytes(resample(*read_audio(file), 8000)[:16000], 8000))
    run("enroll_speaker.py", "pretrained", "speakers", "fbbh", *people[0][:2])
    run("adapt_system.py", "--min-speech=0", "pretrained", "calls", "adapted")
    assert json.loads(Path("adapted/system.json").read_text())["settings"]["system"]["adapted"]
    assert not list(Path("adapted").rglob("*.onnx"))
    true, other = (daily.verify(daily.System("adapted"), daily.Store("speakers"), "fbbh", own[3]) for own in people)
    assert true.accepted and not other.accepted
