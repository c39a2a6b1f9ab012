"""The voices of a recording, and their turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.diarisation import SHORT_SECONDS
from sv.diarisation.analysis import Block, analyse, extractor_of, is_fine
from sv.diarisation.clustering import Windows, cluster, distances, originals
from sv.diarisation.frames import NOBODY, label_frames
from sv.diarisation.segmentation import FRAME_RATE, Segmenter
from sv.frontend.features import WHOLE, Span
from sv.frontend.runs import runs_of
from sv.models.cosine import on_sphere, partial_whitening
from sv.recording import Recording
from sv.system.system import System

_LEAST_VOICE, _LEAST_OVERLAP = 2.0, 1.0  # In seconds.
_SUSPICION, _LEAST_STRANGER = 0.6, 8.0  # This share of the proof will do, if the LLR of voices so long bears it out.


class _Scale(NamedTuple):
    """What suits a kind of vector.

    Attributes:
        spectrum: The length of a window's mean cepstrum, beside its vector's length of 1.
        apart: The distance under which clusters are one voice.
        unasked: The same for `find_voices`, where the question is whether there are several at all.
        same_audio: The cosine from which a window repeats another, if perhaps a few samples out of step.
        doubt: As for `distances`, in seconds.
        proof: If given, there are several voices just when two clusters are this far apart in the vectors alone.
        centring: How much of the recording's mean vector to subtract, as being the UBM's or the channel's.
        whitening: How far to shrink the directions that vary most, as what is said moves all anchor scores at once.
    """

    spectrum: float
    apart: float
    unasked: float
    same_audio: float = 0.6
    doubt: float = 3.0
    proof: float = 0.0
    centring: float = 1.0
    whitening: float = 0.0


def _scale_of(system: System) -> _Scale:
    extractor = extractor_of(system)
    if extractor.is_pretrained:
        return _Scale(0.6, 0.44, 0.44, doubt=1.5, proof=0.48, centring=0.0, same_audio=0.8)
    return _Scale(0.4, 0.12, 0.2) if is_fine(extractor) else _Scale(1.2, 0.22, 0.42, whitening=20)


class Voice(NamedTuple):
    """One speaker of a recording.

    Attributes:
        turns: The start and end of each, in seconds and in order.
        span: What an extractor should hear: the turns less any overlaps, or `WHOLE` for the only voice.
    """

    turns: Sequence[tuple[float, float]]
    span: Span

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.turns)


def _spectra(blocks: Sequence[Block]) -> FloatArray:
    """The direction of each window's mean cepstrum without C0, whitened by the recording's frames."""
    means, moments = [], []
    for block in blocks:
        cepstra, weights = block.cepstra[:, 1:].astype(float), block.clear + 1e-6
        means += [np.average(cepstra[start:end], 0, weights[start:end]) for start, end in block.windows]
        extended = np.column_stack([np.ones(len(cepstra)), cepstra])
        moments.append(extended.T * weights @ extended)
    total = np.sum(moments, axis=0) / sum(each[0, 0] for each in moments)
    mean = total[0, 1:]
    root = np.linalg.cholesky(total[1:, 1:] - np.outer(mean, mean) + 1e-3 * np.eye(len(mean)))
    return on_sphere((means - mean) @ np.linalg.inv(root).T)


def _window_scores(blocks: Sequence[Block], scale: _Scale, count: int) -> FloatArray:
    """Each window's score for each voice."""
    vectors = np.vstack([block.vectors for block in blocks])
    vectors -= scale.centring * vectors.mean(axis=0)
    vectors = on_sphere(vectors @ partial_whitening(vectors, scale.whitening) if scale.whitening else vectors)
    bounds = np.vstack([block.windows + block.start for block in blocks])
    weights = np.concatenate([block.seconds for block in blocks]) / 2  # Most speech lies in two windows.
    joined = on_sphere(np.hstack([vectors, scale.spectrum * _spectra(blocks)]))
    fresh, places = np.unique(originals(joined, bounds, scale.same_audio), return_inverse=True)
    vectors, bounds, weights = vectors[fresh], bounds[fresh], weights[fresh]
    both = Windows(joined[fresh], bounds, weights)
    labels = cluster(both, np.inf if count else scale.apart, scale.doubt, count or (2 if scale.proof else 1))
    if scale.proof and not count:
        seconds = both.seconds(labels)
        apart = distances(Windows(vectors, bounds, weights).pair_sums(labels), seconds, scale.doubt)
        if apart[np.ix_(seconds >= _LEAST_VOICE, seconds >= _LEAST_VOICE)].max(initial=0) < scale.proof:
            return np.zeros((len(places), 1))
    return both.centred().scores(labels)[places]


def _times(frames: BoolArray) -> list[tuple[float, float]]:
    return [(start / FRAME_RATE, end / FRAME_RATE) for start, end in runs_of(frames).tolist()]


def _voices(blocks: Sequence[Block], scale: _Scale, count: int) -> list[Voice]:
    if not blocks:
        return []
    scores = _window_scores(blocks, scale, count)
    labels = np.full((2, blocks[-1].start + len(blocks[-1].active)), NOBODY, np.int16)
    for block, own in zip(blocks, np.split(scores, np.cumsum([len(b.windows) for b in blocks[:-1]])), strict=True):
        labels[:, block.start : block.start + len(block.active)] = label_frames(block, own)
    if not count and labels.max() == labels[0, labels[0] != NOBODY].min():  # One voice cannot overlap itself.
        overlaps = [b.start + np.flatnonzero(b.segmentation.is_overlap & b.active) for b in blocks]
        if sum(map(len, overlaps)) >= _LEAST_OVERLAP * FRAME_RATE:
            labels[1, np.concatenate(overlaps)] = labels.max() + 1
    alone = np.where(labels[1] == NOBODY, labels[0], NOBODY)
    found = np.setdiff1d(labels, [NOBODY])
    voices = [Voice(_times((labels == each).any(axis=0)), _times(alone == each)) for each in found]
    return sorted(voices) if len(voices) > 1 else [voices[0]._replace(span=WHOLE)]


def diarise(system: System, recording: Recording, count: int = 0, segmenter: Segmenter | None = None) -> list[Voice]:
    """The voices of a recording of any length, in the order in which they first speak. Without speech there are none.

    Args:
        count: How many there are, if that is known.
        segmenter: Without it no turns overlap.
    """
    return _voices(list(analyse(system, recording, segmenter, every_voice=True)), _scale_of(system), count)


def lowest_llr(system: System, heard: Recording, voices: Sequence[Voice]) -> float:
    """The system's own LLR for the two voices that are least alike being one person."""
    part = system.likeliest_part([heard])
    vectors = part.vectors([heard], [voice.span for voice in voices])
    models = {f"voice {n}": part.train("", [[rows[n : n + 1] for rows in vectors]]) for n in range(len(voices))}
    return float(part.llrs(models, vectors).min())


def _are_strangers(system: System, heard: Recording, voices: Sequence[Voice]) -> bool:
    long_enough = [voice for voice in voices if voice.seconds >= _LEAST_STRANGER]
    return len(long_enough) > 1 and lowest_llr(system, heard, long_enough) < 0


def find_voices(system: System, heard: Recording) -> list[Voice]:
    """The voices of what `System.hear` gave: one, unless there is strong evidence of more. None overlap."""
    voices = []
    if system.speech_seconds(heard) >= SHORT_SECONDS:
        scale, blocks = _scale_of(system), list(analyse(system, heard, None, every_voice=False))
        voices = _voices(blocks, scale._replace(apart=scale.unasked), 0)
        if len(voices) == 1 and scale.proof and system.likeliest_part([heard]).is_pretrained:
            suspects = _voices(blocks, scale._replace(apart=scale.unasked, proof=_SUSPICION * scale.proof), 0)
            voices = suspects if _are_strangers(system, heard, suspects) else voices
    if len(voices) > 1:
        return voices
    return [Voice([(start, end) for start, end in (heard.speech.bounds / heard.rate).tolist()], WHOLE)]
