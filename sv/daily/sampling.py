"""Deciding from samples of a recording's speech, since the network takes most of a decision's time.

The sizes and the cosine here were measured with CAM++, so a system with other models hears everything.
"""

from contextlib import suppress

import numpy as np

from sv.arrays import FloatArray
from sv.diarisation import SHORT_SECONDS
from sv.errors import NoSpeechError
from sv.frontend.features import WHOLE, Span
from sv.models.cosine import on_sphere
from sv.recording import Recording
from sv.system.extractors.network import Embedding
from sv.system.part import Part
from sv.system.system import System

_LONG, _PIECE, _SHORT_PIECE = 60_000, 400, 200  # In frames of speech, 100 to a second.
_SAMPLE_PIECES = 60
_FEWEST_PROBES, _MOST_PROBES, _PIECES_FOR_A_PROBE = 3, 16, 6
_ONE_VOICE = 0.42  # Among short pieces of two voices, the lowest cosine lies under this.
_ONE_PERSON = 2.0  # Clusters with so high an LLR are mostly the sessions or moods of one person.
_COVARIANCE_FRAMES = 20_000


def _campplus(part: Part) -> Embedding | None:
    extractor, *others = dict.fromkeys(stream.extractor for stream in part.fitted)
    return extractor if isinstance(extractor, Embedding) and extractor.model is None and not others else None


def _sample(part: Part, recording: Recording, span: Span, count: int, longest: int) -> Span:
    """So many pieces, spread evenly over the speech in a span, if that is longer than `longest`."""
    if not (extractor := _campplus(part)):
        return span
    features = recording.features(extractor.front_end)
    if len(times := features.times[features.speech_in(span)]) <= longest:
        return span
    starts = ((np.arange(count) + 0.5) * len(times) / count - _PIECE / 2).astype(int)
    return [(times[start], times[start + _PIECE]) for start in starts]


def sample_of_whole(part: Part, recording: Recording) -> Span:
    """What a decision's LLR is computed from."""
    return _sample(part, recording, WHOLE, _SAMPLE_PIECES, _LONG)


def sample_of_stretch(part: Part, recording: Recording, stretch: Span) -> Span:
    """Enough of a stretch to show that the speaker is in it."""
    return _sample(part, recording, stretch, 1, _PIECE)


def most_unlike(frames: FloatArray, size: int) -> list[slice]:
    """A few pieces: the one whose mean spectrum is least usual, and then each time the farthest from those so far."""
    covariance = np.cov(frames[:: 1 + len(frames) // _COVARIANCE_FRAMES].T) + 1e-3 * np.eye(frames.shape[1])
    means = frames[: len(frames) // size * size].reshape(-1, size, frames.shape[1]).mean(axis=1)
    means = (means - means.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    chosen, gaps = [np.linalg.norm(means, axis=1).argmax()], np.full(len(means), np.inf)
    while len(chosen) < min(_FEWEST_PROBES + len(means) // _PIECES_FOR_A_PROBE, _MOST_PROBES):
        gaps = np.minimum(gaps, np.linalg.norm(means - means[chosen[-1]], axis=1))
        chosen.append(gaps.argmax())
    return [slice(piece * size, (piece + 1) * size) for piece in sorted(chosen)]


def is_plainly_one_voice(system: System, heard: Recording) -> bool:
    """Whether even the pieces that differ most are of one voice. If not, all of the recording must be analysed."""
    extractor = _campplus(next(iter(system.parts.values())))
    if not extractor or system.speech_seconds(heard) < SHORT_SECONDS:
        return False
    frames, _, times = heard.features(extractor.front_end)
    if len(frames) <= _LONG:
        vectors = [extractor.network.plain_embedding(frames[piece]) for piece in most_unlike(frames, _SHORT_PIECE)]
        units = on_sphere(np.stack(vectors))
        return bool((units @ units.T).min() >= _ONE_VOICE)
    # The extremes of so much speech often fail that test, and a needless analysis of it all would take minutes.
    from sv.diarisation.voices import find_voices, lowest_llr

    probes = heard.joined((times[piece][0], times[piece][-1]) for piece in most_unlike(frames, _PIECE))
    with suppress(NoSpeechError):
        if system.speech_seconds(probes) >= SHORT_SECONDS:
            voices = find_voices(system, probes)
            return len(voices) == 1 or lowest_llr(system, probes, voices) >= _ONE_PERSON
    return False
