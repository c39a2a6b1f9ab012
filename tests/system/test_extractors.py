"""What every extractor must do. A new kind adds to EXAMPLES a way to a small system that has it."""

from dataclasses import replace

import numpy as np
import pytest

from corpus.voices import speak
from sv.io.kaldi.gmm_file import write_gmm
from sv.io.kaldi.ivector_file import write_extractor
from sv.models.ivectors import IvectorSettings, initial_extractor
from sv.system.description import Description, StreamDescription
from sv.system.extractors import EXTRACTORS
from sv.system.files import hash_files, seal
from sv.system.system import System
from tests.daily.stored import SYSTEM
from tests.network.models import write_network


def untrained(folder, extractor):
    """A system that has its extractor's files and nothing else."""
    (folder / "network/model").mkdir(parents=True)
    write_network(folder / "network/model/final.onnx")
    stream = StreamDescription(
        "s", extractor, "cosine", dict.fromkeys(["input", "extractor", "backend"], "network"), {}
    )
    seal(folder, Description([stream], ["all"], 8000, {}), {}, hash_files(folder))
    return System(folder)


def with_imported_vectors(folder):
    """The network stands for the other program."""
    theirs, ours = untrained(folder / "theirs", "network"), untrained(folder / "ours", "imported")

    def analyse(*arguments):
        speech = theirs.analyse(*arguments)
        return replace(speech, imported={"xvector.scp": theirs.parts["all"].vectors([speech])[0][0]})

    ours.analyse = analyse
    return ours


def with_ivectors(folder):
    """The stored system's first UBM with an untrained extractor, whose random directions keep distances."""
    stored = System(SYSTEM)
    stream, ubm = stored.description.streams[0], stored.parts["f"].ubm_extractors[0].ubm
    (folder / "ubm").mkdir()
    write_gmm(folder / "ubm/final.dubm", ubm)
    write_extractor(folder / "ubm/final.ie", initial_extractor(ubm, IvectorSettings(50)))
    stream = replace(stream, extractor="ivector", folders=stream.folders | {"extractor": "ubm"})
    seal(folder, replace(stored.description, streams=[stream], parts=["all"]), {}, hash_files(folder))
    return System(folder)


EXAMPLES = {
    "ivector": with_ivectors,
    "supervector": lambda folder: System(SYSTEM),
    "anchors": lambda folder: System(SYSTEM),
    "network": lambda folder: untrained(folder, "network"),
    "imported": with_imported_vectors,
}


@pytest.fixture(params=EXTRACTORS)
def example(request, tmp_path):
    """An extractor that has read nothing yet, and the speech of a synthetic speaker as its system hears it."""
    system = EXAMPLES[request.param](tmp_path)
    streams = next(iter(system.parts.values())).streams.values()
    extractor = next(stream.extractor for stream in streams if stream.description.extractor == request.param)

    def hear(speaker, take=0, gain=1.0):
        band = system.description.band
        return system.analyse(gain * speak(speaker, "f", 0, 4, take=take, rate=band), band, 0)

    return extractor, hear


def test_an_utterance_gives_one_finite_vector_whatever_came_before_it(example):
    extractor, hear = example
    speech = hear("a")
    first, other, again = map(extractor.vector, (speech, hear("b"), speech))
    assert first.dtype == np.float32 and first.ndim == 1 and first.shape == other.shape
    assert np.isfinite(first).all() and np.array_equal(first, again) and not np.allclose(first, other)


def test_a_speakers_vectors_are_nearer_than_others_and_a_gain_moves_them_far_less(example):
    extractor, hear = example
    vectors = np.array([[extractor.vector(hear(speaker, take)) for take in range(2)] for speaker in "abcdef"])
    distances = np.linalg.norm(vectors[:, None, 0] - vectors[None, :, 1], axis=2)
    same = np.diag(distances).mean()
    assert same < distances[~np.eye(6, dtype=bool)].mean()
    assert np.linalg.norm(extractor.vector(hear("a", gain=0.25)) - vectors[0, 0]) < same / 4


def test_it_reads_exactly_the_files_that_it_has_exported(example, monkeypatch):
    extractor, hear = example
    read, path = set(), extractor._files.path
    monkeypatch.setattr(extractor._files, "path", lambda name: read.add(name) or path(name))
    extractor.vector(hear("a"))
    assert read == set(extractor.model_files())
