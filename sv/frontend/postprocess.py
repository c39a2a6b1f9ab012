"""From static features to what the models see: RASTA, deltas, frame selection and normalisation, in that order."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError, UnusableError
from sv.settings import Settings, format_value, setting

_VARIANCE_FLOOR = 1e-10


@dataclass(frozen=True)
class PostprocessSettings(Settings):
    drop_c0: bool = setting(False, "Drop the first coefficient, which follows the level of the recording")
    rasta: bool = setting(True, "RASTA-filter each coefficient over the whole utterance")
    rasta_pole: float = setting(0.98, "Pole of the RASTA filter", minimum=0, maximum=0.999)
    delta_order: int = setting(2, "Append derivatives up to this order", minimum=0, maximum=9)
    delta_window: int = setting(2, "Frames on each side from which a derivative is taken", minimum=1, maximum=99)
    norm_means: bool = setting(True, "Subtract the mean of the selected frames")
    norm_vars: bool = setting(True, "Divide by the standard deviation of the selected frames")
    cmn_window: int = setting(
        0, "Normalise over a sliding window of so many frames, before selecting; 0 is the whole utterance", minimum=0
    )
    min_cmn_window: int = setting(100, "The least frames in a window that is not centred, at the start", minimum=1)
    center: bool = setting(False, "Centre the sliding window on each frame, instead of ending it there")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cmn_window and not self.norm_means:
            raise InputError("--cmn-window subtracts a sliding mean, so it needs --norm-means=true")
        if not self.cmn_window and (self.center or self.min_cmn_window != PostprocessSettings.min_cmn_window):
            raise InputError("--center and --min-cmn-window need --cmn-window; Kaldi's default for it is 600")

    def origin(self) -> str:
        """What is done, in one word: `rasta0.98+deltas2x2+means+vars`, or `none`."""
        steps = {
            "noc0": self.drop_c0,
            f"rasta{format_value(self.rasta_pole)}": self.rasta,
            f"deltas{self.delta_order}x{self.delta_window}": self.delta_order > 0,
            "means": self.norm_means,
            "vars": self.norm_vars,
            f"window{self.cmn_window}" + ("centred" if self.center else f"min{self.min_cmn_window}"): self.cmn_window
            > 0,
        }
        return "+".join(step for step, used in steps.items() if used) or "none"


def rasta(feats: FloatArray, pole: float) -> FloatArray:
    """y(t) = pole y(t-1) + 0.2 x(t) + 0.1 x(t-1) - 0.1 x(t-3) - 0.2 x(t-4) down each column, with y(0..3) = 0."""
    from scipy.linalg import lapack  # It loads in a quarter of the time that scipy.signal takes.

    changes = np.zeros(feats.shape)
    changes[4:] = 0.2 * (feats[4:] - feats[:-4]) + 0.1 * (feats[3:-1] - feats[1:-3])
    diagonals = np.outer([1, -pole], np.ones(len(feats)))
    filtered, _ = lapack.dtbtrs(diagonals, changes, uplo="L", diag="U")  # The recursion is a bidiagonal system.
    return np.ascontiguousarray(filtered, np.float32)


def add_deltas(feats: FloatArray, order: int, window: int, keep: BoolArray | None = None) -> FloatArray:
    """Append regression derivatives as Kaldi's add-deltas does, repeating the first and last static frames.

    Args:
        keep: The frames to return, if not all.
    """
    reach, lags = order * window, range(1, window + 1)
    scale = 2 * sum(lag * lag for lag in lags)
    current = np.asarray(feats, np.float32).take(np.arange(-reach, len(feats) + reach), axis=0, mode="clip")
    parts = [current[reach:][: len(feats)]]
    for _ in range(order):  # Each derivative is that of the one before, and is a window shorter at both ends.
        count, reach = len(current) - 2 * window, reach - window
        slopes = np.zeros((count, feats.shape[1]), np.float32)
        for lag in lags:
            slopes += lag / scale * (current[window + lag :][:count] - current[window - lag :][:count])
        parts.append(slopes[reach:][: len(feats)])
        current = slopes
    return np.hstack(parts if keep is None else [part.compress(keep, axis=0) for part in parts])


def _normalised(feats: FloatArray, settings: PostprocessSettings) -> FloatArray:
    centred = feats - feats.mean(axis=0, dtype=np.float64).astype(np.float32)
    result = centred if settings.norm_means else feats
    if settings.norm_vars:
        variances = np.square(centred).mean(axis=0, dtype=np.float64)
        result /= np.sqrt(np.maximum(variances, _VARIANCE_FLOOR)).astype(np.float32)
    return np.asarray(result)


def _sliding_normalised(feats: FloatArray, settings: PostprocessSettings) -> FloatArray:
    """As Kaldi's apply-cmvn-sliding. A window that would pass an end of the utterance is moved back inside it."""
    count = len(feats)
    frames, width = np.arange(count), min(settings.cmn_window, 2 * count)
    if settings.center:
        starts = np.maximum(0, np.minimum(frames - width // 2, count - width))
        ends = np.minimum(starts + width, count)
    else:
        ends = np.maximum(frames + 1, min(settings.min_cmn_window, 2 * count + width))
        starts = np.maximum(0, np.maximum(0, frames - width) - np.maximum(0, ends - count))
        ends = np.minimum(ends, count)

    def window_means(values: FloatArray) -> FloatArray:
        totals = np.zeros((count + 1, values.shape[1] + values.shape[1] % 2))
        totals[1:, : values.shape[1]] = values
        pairs = totals.view(complex)  # Each addition waits for the one before, so two columns take no longer than one.
        np.cumsum(pairs, axis=0, out=pairs)
        means: FloatArray = totals.take(ends, axis=0)
        means -= totals.take(starts, axis=0)
        means *= 1 / (ends - starts)[:, None]
        return means[:, : values.shape[1]]

    if not settings.norm_vars:
        return np.asarray(feats - window_means(feats).astype(np.float32))
    centred = feats - feats.mean(axis=0, dtype=np.float64)  # This keeps the running totals of squares small.
    means = window_means(centred)
    deviations = np.sqrt(np.maximum(window_means(centred**2) - means**2, _VARIANCE_FLOOR))
    return np.asarray((centred - means) / deviations, np.float32)


def postprocess(feats: FloatArray, voiced: BoolArray | FloatArray | None, settings: PostprocessSettings) -> FloatArray:
    """The selected frames, (voiced frames, dimension x (1 + delta order)), in float32.

    Args:
        feats: Static features of every frame, (frames, dimension).
        voiced: Non-zero for each frame to keep, (frames,). None keeps all.
    """
    if voiced is not None and len(voiced) != len(feats):
        raise InputError(f"{len(feats)} frames of features but {len(voiced)} VAD decisions; compute them together")
    keep = np.ones(len(feats), bool) if voiced is None else voiced != 0
    if not keep.any():
        raise UnusableError("no speech")
    if feats.shape[1] <= settings.drop_c0:
        raise InputError("no coefficient is left after --drop-c0")
    feats = feats[:, int(settings.drop_c0) :]
    if settings.rasta:
        feats = rasta(feats, settings.rasta_pole)
    feats = add_deltas(feats, settings.delta_order, settings.delta_window, None if settings.cmn_window else keep)
    if settings.cmn_window:
        return _sliding_normalised(feats, settings).compress(keep, axis=0)
    return _normalised(feats, settings) if settings.norm_means or settings.norm_vars else feats
