"""From the windows' scores to the voices of each frame.

A window is too long to place a change of speaker. So each voice gets a Gaussian of its own cepstra, and the best path
through both kinds of score changes voice where a pause or the segmentation network suggests it.
"""

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.diarisation.analysis import Block
from sv.frontend.runs import runs_of

NOBODY = -1
_STEP = 5  # The path changes voice only at multiples of so many frames.
_WINDOW_WEIGHT, _FRAME_WEIGHT, _WORST_FRAME = 0.15, 0.1, -5.0
_CHANGE_COST, _LEAST_CHANGE_COST = 3.0, 0.45
_PRIOR_FRAMES = 300  # A voice's Gaussian starts from so many frames of everyone's.
_PASSES = 2
_REACH = 150  # The second voice of an overlap is whoever speaks most within about so many frames.


def best_path(scores: FloatArray, costs: FloatArray) -> IntArray:
    """Viterbi's path through (steps, states), where a change of state on entering a step has that step's cost."""
    states, totals, origins = np.arange(scores.shape[1]), np.zeros(scores.shape[1]), []
    for score, cost in zip(scores, costs, strict=True):
        best = totals.argmax()
        origins.append(np.where(totals >= totals[best] - cost, states, best))
        totals = np.maximum(totals, totals[best] - cost) + score
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])


def _spread(block: Block, scores: FloatArray) -> FloatArray:
    """The mean score of the windows that cover each frame."""
    sums, weights = np.zeros((len(block.active), scores.shape[1])), np.full((len(block.active), 1), 1e-9)
    for (start, end), score in zip(block.windows, scores, strict=True):
        taper = np.hanning(end - start)[:, None] + 0.05
        sums[start:end] += taper * score
        weights[start:end] += taper
    return np.asarray(sums / weights)


def _likelihoods(cepstra: FloatArray, labels: IntArray, voices: int) -> FloatArray:
    """Of each frame under each voice's Gaussian, less the best, (frames, voices)."""
    cepstra = cepstra - cepstra.mean(axis=0)
    prior, scores = _PRIOR_FRAMES * (cepstra.T @ cepstra / len(cepstra) + 1e-3 * np.eye(cepstra.shape[1])), []
    for voice in range(voices):
        own = labels == voice
        centred = cepstra - cepstra[own].sum(axis=0) / (own.sum() + 20)
        root = np.linalg.cholesky((centred[own].T @ centred[own] + prior) / (own.sum() + _PRIOR_FRAMES))
        scores.append(-np.square(centred @ np.linalg.inv(root).T).sum(axis=1) / 2 - np.log(root.diagonal()).sum())
    return np.asarray((scores - np.max(scores, axis=0)).T.clip(min=_WORST_FRAME))


def _second_voices(block: Block, first: IntArray) -> IntArray:
    second = np.full(len(first), NOBODY)
    for start, end in runs_of(block.segmentation.is_overlap & block.active):
        near = np.arange(max(0, start - 20 * _REACH), min(len(first), end + 20 * _REACH))
        near = near[first[near] != NOBODY]
        nearness = np.bincount(first[near], np.exp(-np.maximum(start - near, near - end).clip(min=0) / _REACH))
        if np.count_nonzero(nearness) > 1:
            best, runner_up = np.argsort(-nearness)[:2]
            second[start:end] = np.where(first[start:end] == best, runner_up, best)
    return second


def label_frames(block: Block, scores: FloatArray) -> IntArray:
    """The first and the second voice of each frame, (2, frames), given the windows' scores, (windows, voices)."""
    present = np.unique(scores.argmax(axis=1))
    steps, segmentation = np.arange(0, len(block.active), _STEP), block.segmentation
    ease = np.maximum(~block.active, 2 * (segmentation.change + segmentation.overlap)).clip(max=1)
    costs = _CHANGE_COST - (_CHANGE_COST - _LEAST_CHANGE_COST) * np.add.reduceat(ease, steps) / _STEP

    def path(evidence: FloatArray) -> IntArray:
        return best_path(np.add.reduceat(evidence, steps), costs).repeat(_STEP)[: len(evidence)]

    from_windows = _WINDOW_WEIGHT * _spread(block, scores[:, present])
    labels = path(from_windows)
    for _ in range(_PASSES if len(present) > 1 and block.clear.any() else 0):
        evidence, cepstra = from_windows.copy(), block.cepstra[block.clear].astype(float)
        evidence[block.clear] += _FRAME_WEIGHT * _likelihoods(cepstra, labels[block.clear], len(present))
        labels = path(evidence)
    first = np.where(block.active, present[labels], NOBODY)
    return np.array([first, _second_voices(block, first)], np.int16)
