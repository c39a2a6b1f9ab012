"""A seed that belongs to a recording, and not to its name or to the last bits of its samples."""

from sv.arrays import FloatArray

_APART = 1024  # Samples between two peaks that are not the same event.
_TIE = 1e-3  # A peak within this share of the signal's range is as high as the highest, as in clipped audio.


def _first_peak(samples: FloatArray) -> int:
    top, bottom = float(samples.max()), float(samples.min())
    return int((samples >= top - _TIE * (top - bottom)).argmax())


def seed_of(samples: FloatArray) -> int:
    """The distance between the two highest peaks, which gain, offset, rounding and a later start leave alone."""
    first = _first_peak(samples)
    others = samples.copy()
    others[max(0, first - _APART) : first + _APART] = samples.min()
    return abs(_first_peak(others) - first)
