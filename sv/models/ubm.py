"""Training a universal background model by EM."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.models.gmm import Accumulator, DiagGmm, Stats
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

MIN_FRAMES_PER_GAUSSIAN = 20
AMPLE_FRAMES_PER_GAUSSIAN = 200
_MIN_VARIANCE = 1e-10
_ITERATIONS_PER_SPLIT = 4
_TIE = 1e-3


@dataclass(frozen=True)
class UpdateSettings(Settings):
    variance_floor: float = setting(
        1e-3, "Smallest variance, as a share of that dimension's overall variance", minimum=1e-6, maximum=1
    )
    min_occupancy: float = setting(10.0, "A Gaussian with fewer frames is replaced by a split", minimum=1e-3)


@dataclass(frozen=True)
class IterationSettings(Settings):
    num_iters: int = setting(10, "EM iterations over all the frames", minimum=0, maximum=1000)


@dataclass(frozen=True)
class InitSettings(Settings):
    num_gauss: int = setting(256, "Number of Gaussians", minimum=1, maximum=16384)
    shrink: bool = setting(False, f"Halve --num-gauss until each has {AMPLE_FRAMES_PER_GAUSSIAN} frames")
    num_frames: int = setting(
        100_000, "Frames sampled for the initial model, and at least 100 a Gaussian", minimum=1, maximum=10**8
    )
    seed: int = setting(0, "Seed of that sample", minimum=0)


def _split_heaviest(gmm: DiagGmm, size: int) -> DiagGmm:
    """Grow to `size`: the heaviest Gaussians part along their widest dimension, relative to the others'."""
    while gmm.size < size:
        parents = np.sort(np.argsort(-gmm.weights, kind="stable")[: size - gmm.size])
        widths = gmm.variances[parents] / (gmm.weights @ gmm.variances + _MIN_VARIANCE * 1e3)
        # Of dimensions that tie, as all do for a single Gaussian, take the first. Rounding would otherwise choose.
        widest = (widths >= (1 - _TIE) * widths.max(axis=1, keepdims=True)).argmax(axis=1)
        step = 0.5 * np.sqrt(gmm.variances[parents]) * np.eye(gmm.dim)[widest]
        weights, means = gmm.weights.copy(), gmm.means.copy()
        weights[parents] /= 2
        means[parents] -= step
        gmm = DiagGmm(
            np.concatenate([weights, weights[parents]]),
            np.vstack([means, means[parents] + 2 * step]),
            np.vstack([gmm.variances, gmm.variances[parents]]),
        )
    return gmm


def _check_frames(frames: float, size: int) -> None:
    if frames < MIN_FRAMES_PER_GAUSSIAN * size:
        raise InputError(
            f"found {frames:.0f} frames, but {size} Gaussians need at least {MIN_FRAMES_PER_GAUSSIAN * size}; "
            "give more speech or lower --num-gauss"
        )


def update(stats: Stats, settings: UpdateSettings) -> DiagGmm:
    """The M step. Variances are floored, and starved Gaussians are replaced, so the size stays the same."""
    frames = stats.occupancies.sum()
    _check_frames(round(frames), len(stats.occupancies))
    overall = stats.squares.sum(axis=0) / frames - (stats.sums.sum(axis=0) / frames) ** 2
    alive = stats.occupancies >= min(settings.min_occupancy, stats.occupancies.max())
    occupancies = stats.occupancies[alive, None]
    means = stats.sums[alive] / occupancies
    floor = np.maximum(settings.variance_floor * overall, _MIN_VARIANCE * (1 + (means**2).max(axis=0)))
    variances = np.maximum(stats.squares[alive] / occupancies - means**2, floor)
    if not (np.isfinite(means).all() and np.isfinite(variances).all()):
        raise InputError("the statistics are not finite; the features are too large")
    if not alive.all():
        log.info("Replacing %d Gaussians that had under %g frames", (~alive).sum(), settings.min_occupancy)
    return _split_heaviest(DiagGmm(occupancies[:, 0] / occupancies.sum(), means, variances), len(alive))


def em_step(gmm: DiagGmm, utterances: Iterable[FloatArray], settings: UpdateSettings) -> tuple[DiagGmm, float]:
    """The next model, and the log likelihood per frame under this one."""
    accumulator = Accumulator(gmm)
    for frames in utterances:
        accumulator.add(frames)
    return update(accumulator.stats(), settings), accumulator.log_likelihood / accumulator.frames


def sample_frames(utterances: Iterable[FloatArray], count: int, seed: int) -> tuple[FloatArray, int]:
    """A uniform sample of at most `count` frames, in one pass and bounded memory, and the number of frames seen.

    Every frame draws a lot, and the lowest lots win. Each utterance has its own generator, so a frame more or less in
    one of them leaves the others' shares of the sample as they were.
    """
    chosen: list[FloatArray] = []
    lots: list[FloatArray] = []
    seen, held, limit = 0, 0, 1.0

    def keep_lowest() -> float:
        drawn = np.concatenate(lots)
        winners = np.sort(np.argsort(drawn, kind="stable")[:count])
        chosen[:], lots[:] = [np.concatenate(chosen, dtype=np.float32)[winners]], [drawn[winners]]
        return float(lots[0].max())

    for number, frames in enumerate(filter(len, utterances)):
        drawn = np.random.default_rng([seed, number]).random(len(frames))
        chosen.append(frames[drawn < limit])
        lots.append(drawn[drawn < limit])
        seen, held = seen + len(frames), held + len(lots[-1])
        if held > 1.5 * count:
            limit, held = keep_lowest(), count
    if not seen:
        return np.zeros((0, 0), np.float32), 0
    keep_lowest()
    return chosen[0], seen


def initial_model(utterances: Iterable[FloatArray], init: InitSettings, settings: UpdateSettings) -> DiagGmm:
    """Grow a mixture from one Gaussian by splitting, with EM on a bounded sample after each split."""
    sample, seen = sample_frames(utterances, max(init.num_frames, 100 * init.num_gauss), init.seed)
    size = init.num_gauss
    while init.shrink and size > 2 and seen < AMPLE_FRAMES_PER_GAUSSIAN * size:
        size //= 2
    if size < init.num_gauss:
        log.warning("Using %d Gaussians instead of %d, as there are only %d frames", size, init.num_gauss, seen)
    _check_frames(seen, size)
    distinct = len({frame.tobytes() for frame in sample})
    if distinct < max(size, 2):
        raise InputError(f"found {seen} frames but only {distinct} different ones, too few for {size} Gaussians")
    exact = sample.astype(np.float64)
    gmm = update(Stats(np.array([float(len(exact))]), exact.sum(axis=0)[None], (exact**2).sum(axis=0)[None]), settings)
    del exact
    while gmm.size < size:
        gmm = _split_heaviest(gmm, min(size, 2 * gmm.size))
        for _ in range(_ITERATIONS_PER_SPLIT):
            gmm, log_likelihood = em_step(gmm, [sample], settings)
        log.info("%d Gaussians: log likelihood %.4f a frame, on %d frames", gmm.size, log_likelihood, len(sample))
    return gmm
