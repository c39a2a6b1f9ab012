"""Deciding from samples of a long recording, since the network takes most of a decision's time.

The sizes here were measured with CAM++, so a system with other models hears everything.
"""

from contextlib import suppress

import numpy as np

from sv.arrays import FloatArray
from sv.diarisation import SHORT_SECONDS
from sv.errors import NoSpeechError
from sv.frontend.features import Span
from sv.recording import Recording
from sv.system.extractors.network import Embedding
from sv.system.part import Part, Vectors
from sv.system.system import System

_LONG, _PIECE = 60_000, 400  # In frames of speech, 100 to a second.
_SAMPLE_PIECES, _PROBES = 80, 16
_ONE_PERSON = 2.0  # Clusters with so high an LLR are mostly the sessions or moods of one person.
_COVARIANCE_FRAMES = 20_000


def _campplus(part: Part) -> Embedding | None:
    extractor, *others = dict.fromkeys(stream.extractor for stream in part.fitted)
    return extractor if isinstance(extractor, Embedding) and extractor.model is None and not others else None


def sampled_vectors(part: Part, recording: Recording) -> Vectors:
    """Of a long recording, from pieces that are spread evenly over its speech. Of any other, from all of it."""
    if not (extractor := _campplus(part)) or len(frames := extractor.frames(recording)) <= _LONG:
        return part.vectors([recording])
    starts = ((np.arange(_SAMPLE_PIECES) + 0.5) * len(frames) / _SAMPLE_PIECES - _PIECE / 2).astype(int)
    pieces = [frames[start : start + _PIECE] for start in (*starts[::2], *starts[1::2])]  # Each half spans it all.
    return [extractor.network.embed(np.vstack(pieces), half_each=True)[None]] * len(part.fitted)


def middle_of(part: Part, recording: Recording, stretch: Span) -> Span:
    """Enough of a stretch to show that the speaker is in it."""
    if not (extractor := _campplus(part)):
        return stretch
    features = recording.features(extractor.front_end)
    times = features.times[features.speech_in(stretch)]
    start = (len(times) - _PIECE) // 2
    return (times[start], times[start + _PIECE]) if start > 0 else stretch


def most_unlike(frames: FloatArray, size: int) -> list[slice]:
    """A few pieces: the one whose mean spectrum is least usual, and then each time the farthest from those so far."""
    covariance = np.cov(frames[:: 1 + len(frames) // _COVARIANCE_FRAMES].T) + 1e-3 * np.eye(frames.shape[1])
    means = frames[: len(frames) // size * size].reshape(-1, size, frames.shape[1]).mean(axis=1)
    means = (means - means.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    chosen, gaps = [np.linalg.norm(means, axis=1).argmax()], np.full(len(means), np.inf)
    while len(chosen) < _PROBES:
        gaps = np.minimum(gaps, np.linalg.norm(means - means[chosen[-1]], axis=1))
        chosen.append(gaps.argmax())
    return [slice(piece * size, (piece + 1) * size) for piece in sorted(chosen)]


def is_one_long_voice(system: System, heard: Recording) -> bool:
    """Whether a recording is long, and even its pieces that differ most are of one voice.

    A short one has too few pieces that lie within a turn, and must be analysed whole.
    """
    extractor = _campplus(next(iter(system.parts.values())))
    if not extractor or len((features := heard.features(extractor.front_end)).times) <= _LONG:
        return False
    from sv.diarisation.voices import find_voices, lowest_llr

    pieces = (features.times[piece] for piece in most_unlike(features.values, _PIECE))
    probes = heard.joined((times[0], times[-1]) for times in pieces)
    with suppress(NoSpeechError):
        if system.speech_seconds(probes) >= SHORT_SECONDS:
            voices = find_voices(system, probes)
            return len(voices) == 1 or lowest_llr(system, probes, voices) >= _ONE_PERSON
    return False
