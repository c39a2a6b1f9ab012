"""What every extractor that takes audio must do. A new kind adds a small example of itself to `example`."""

from dataclasses import replace

import numpy as np
import pytest

from corpus.voices import speak
from sv import daily
from sv.errors import InputError
from sv.io.kaldi.objects import write_matrix
from sv.models.gmm import MapSettings, adapt_to
from sv.models.ivectors import IvectorSettings, initial_extractor
from sv.network.conventions import NetworkSettings
from sv.recording import Recording
from sv.system.backends.cosine import Cosine
from sv.system.extractors import EXTRACTORS
from sv.system.extractors.anchors import AnchorOptions
from sv.system.extractors.ivector import Ivector, IvectorOptions
from sv.system.extractors.network import Embedding
from sv.system.files import seal
from sv.system.part import Part
from sv.system.saving import save_system
from sv.system.stream import Stream
from sv.system.system import System
from tests.daily.stored import SYSTEM
from tests.network.models import write_network


def network(folder):
    write_network(folder / "model.onnx")
    return Embedding(NetworkSettings(), folder / "model.onnx")


@pytest.fixture(params=[name for name, kind in EXTRACTORS.items() if not kind.table({})])
def example(request, tmp_path):
    if request.param == "network":
        return network(tmp_path)
    stored = {stream.description.extractor: stream.extractor for stream in daily.System(SYSTEM).parts["f"].streams}
    if request.param == "ivector":  # The random directions of an untrained extractor keep distances.
        base = stored["supervector"]
        model = initial_extractor(base.ubm, IvectorSettings(50))
        return Ivector(IvectorOptions(), base.mfcc, base.postprocessing, base.ubm, model)
    return stored[request.param]


def voice(speaker, take=0, gain=1.0):
    return Recording(np.float32(gain * speak(speaker, "f", 0, 4, take=take)), 8000)


def system_of(extractor):
    dim = extractor.vectors(voice("a")).shape[1]
    backend = Cosine(parameters={"whitening": np.eye(dim, dim + 1), "local": np.eye(dim)})
    return System({"all": Part([Stream("plain", extractor, backend)])}, 8000)


def test_an_utterance_gives_one_finite_vector_whatever_came_before_it(example):
    (first,), (other,), (again,) = (example.vectors(voice(speaker)) for speaker in "aba")
    assert first.dtype == np.float32 and first.ndim == 1 and first.shape == other.shape
    assert np.isfinite(first).all() and np.array_equal(first, again) and not np.allclose(first, other)


def test_a_speakers_vectors_are_nearer_than_others_and_a_gain_moves_them_far_less(example):
    vectors = np.array([[example.vectors(voice(speaker, take))[0] for take in range(2)] for speaker in "abcdef"])
    distances = np.linalg.norm(vectors[:, None, 0] - vectors[None, :, 1], axis=2)
    same = np.diag(distances).mean()
    assert same < distances[~np.eye(6, dtype=bool)].mean()
    assert np.linalg.norm(example.vectors(voice("a", gain=0.25))[0] - vectors[0, 0]) < same / 4


def test_spans_are_found_by_their_times_after_long_silences_and_the_features_are_computed_once(example, monkeypatch):
    silence, turns = np.zeros(80_000, np.float32), [voice("a"), voice("m"), voice("a", take=1)]
    call = Recording(np.concatenate([part for turn in turns for part in (silence, turn.samples)]), 8000)
    alone, front_end, calls = np.vstack([example.vectors(turn) for turn in turns[:2]]), type(example.front_end), []
    monkeypatch.setattr(front_end, "listen", lambda *given, listen=front_end.listen: calls.append(1) or listen(*given))
    vectors = example.vectors(call, [(10, 14), (24, 28), [(10, 14), (38, 42)]])
    assert np.linalg.norm(vectors[:, None] - alone, axis=2).argmin(axis=1).tolist() == [0, 1, 0]
    assert len(example.frames(call, (24, 28))) > 0.95 * len(example.frames(call, (15, 37)))
    with pytest.raises(InputError, match="no speech"):
        example.vectors(call, [(15, 23)])
    assert len(calls) == 1


def test_it_is_saved_whole_and_names_the_files_that_it_reads(example, tmp_path):
    save_system(system_of(example), tmp_path / "system")
    saved = daily.System(tmp_path / "system")
    (stream,), (description,) = saved.parts["all"].streams, saved.files.description.streams
    # A UBM is stored as single-precision products, whose rounding the vectors magnify about a hundred times.
    np.testing.assert_allclose(stream.extractor.vectors(voice("a")), example.vectors(voice("a")), atol=1e-4)
    written = {name for name in saved.files.names if "/backend/" not in name and not name.endswith("probe.mat")}
    assert written == {name.removeprefix("/") for name in example.model_files(description, saved.files)}


def test_a_stored_network_is_refused_where_it_computes_something_else(tmp_path):
    save_system(system_of(network(tmp_path)), tmp_path / "system")
    saved = daily.System(tmp_path / "system")
    assert daily.compare(saved, voice("a"), voice("a")).llr == pytest.approx(1, abs=1e-4)
    recorded = saved.parts["all"].streams[0].extractor.recorded
    write_matrix(next(saved.files.folder.rglob("probe.mat")), np.roll(recorded, 1, axis=1))
    (saved.files.folder / "system.json").unlink()
    seal(saved.files.folder, saved.files.description, saved.bindings)
    with pytest.raises(InputError, match="gives other embeddings here"):
        daily.compare(daily.System(tmp_path / "system"), voice("a"), voice("a"))


def test_fully_adapted_anchors_are_saved_and_opened_whole(tmp_path):
    stored = daily.System(SYSTEM).parts["f"].search_stream.extractor
    matrices = {name: adapt_to(stored.ubm, [stored.frames(voice(name))], MapSettings(), full=True) for name in "abc"}
    anchors = replace(stored, options=AnchorOptions(anchor_map="full"), matrices=matrices, whitening=None)
    save_system(system_of(anchors), tmp_path / "system")
    opened = daily.System(tmp_path / "system").parts["all"].streams[0].extractor
    assert opened.vectors(voice("b")) == pytest.approx(anchors.vectors(voice("b")), abs=1e-5)
    assert opened.vectors(voice("b", take=1)).argmax() == 1
