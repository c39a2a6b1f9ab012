"""The mel filterbank as Kaldi computes it, which MFCCs and filterbank features both start from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.framing import blocks, energies, frames_of, power_spectra
from sv.frontend.resample import resample
from sv.frontend.seed import seed_of
from sv.settings import Settings, setting

WINDOWS = ("povey", "hamming", "hanning", "rectangular", "sine", "blackman")
_EPSILON = 2.0**-23  # Kaldi's floor under each logarithm.
_NOT_IN_ORIGIN = ("seed", "allow-downsample", "allow-upsample", "min-duration")


@dataclass(frozen=True)
class MelSettings(Settings):
    sample_frequency: float = setting(16000.0, "Sampling rate of the analysis, in Hz", minimum=1000, maximum=384000)
    allow_downsample: bool = setting(True, "Resample audio of a higher rate, instead of skipping it")
    allow_upsample: bool = setting(False, "Resample audio of a lower rate, instead of skipping it")
    min_duration: float = setting(0.0, "Skip utterances of fewer seconds than this", minimum=0)
    frame_length: float = setting(25.0, "Frame length in milliseconds", minimum=2, maximum=1000)
    frame_shift: float = setting(10.0, "Frame shift in milliseconds", minimum=1, maximum=1000)
    snip_edges: bool = setting(True, "Keep only frames that fit in the signal; if false, mirror its ends")
    dither: float = setting(1.0, "Standard deviation of added noise, on the 16-bit scale", minimum=0, maximum=32768)
    seed: int = setting(0, "Seeds the dither, together with the samples", minimum=0)
    remove_dc_offset: bool = setting(True, "Subtract each frame's mean")
    preemphasis_coefficient: float = setting(0.97, "Pre-emphasis coefficient", minimum=0, maximum=1)
    window_type: str = setting("povey", "Window", choices=WINDOWS)
    blackman_coeff: float = setting(0.42, "Constant term of the Blackman window", minimum=0, maximum=1)
    round_to_power_of_two: bool = setting(True, "Pad frames with zeros to a power of two for the FFT")
    num_mel_bins: int = setting(23, "Number of triangular mel filters", minimum=3, maximum=1000)
    low_freq: float = setting(20.0, "Lower edge of the mel filters, in Hz", minimum=0)
    high_freq: float = setting(0.0, "Upper edge of the mel filters, in Hz; 0 or less counts from the Nyquist frequency")
    vtln_warp: float = setting(1.0, "Frequency warping factor", minimum=0.5, maximum=2)
    vtln_low: float = setting(100.0, "Lower knee of the warping, in Hz")
    vtln_high: float = setting(-500.0, "Upper knee of the warping, in Hz; below 0 counts from the Nyquist frequency")
    raw_energy: bool = setting(True, "Measure energy before pre-emphasis and windowing")
    energy_floor: float = setting(0.0, "Absolute floor on the energy", minimum=0, maximum=1e30)
    subtract_mean: bool = setting(False, "Subtract each utterance's mean over all its frames")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample_frequency % 1:
            raise InputError(f"--sample-frequency must be a whole number of Hz, not {self.sample_frequency:g}")
        _transforms(self)  # Refuses an impossible filter bank before any audio is read.

    @property
    def rate(self) -> int:
        return int(self.sample_frequency)

    def _samples_in(self, milliseconds: float) -> int:
        return int(self.rate * 0.001 * float(np.float32(milliseconds)))  # Rounds as Kaldi does.

    @cached_property
    def window_size(self) -> int:
        return self._samples_in(self.frame_length)

    @cached_property
    def window_shift(self) -> int:
        return self._samples_in(self.frame_shift)

    @cached_property
    def fft_size(self) -> int:
        return 1 << (self.window_size - 1).bit_length() if self.round_to_power_of_two else self.window_size

    def at_rate(self, samples: FloatArray, rate: int) -> FloatArray:
        """Bring audio to the rate of the analysis. Raises UnusableError where that is not allowed."""
        option, allowed = (
            ("downsample", self.allow_downsample) if rate > self.rate else ("upsample", self.allow_upsample)
        )
        if rate != self.rate and not allowed:
            raise UnusableError(f"sampled at {rate} Hz, but --sample-frequency={self.rate} and --allow-{option}=false")
        return resample(samples, rate, self.rate)

    def count_frames(self, num_samples: int) -> int:
        """How many frames a signal gives. Raises UnusableError if it is too short."""
        shift, seconds = self.window_shift, num_samples / self.rate
        count = (num_samples + (shift - self.window_size if self.snip_edges else shift // 2)) // shift
        if count < 1:
            raise UnusableError(f"too short for one frame: {1000 * seconds:g} ms")
        if seconds < self.min_duration:
            raise UnusableError(f"{seconds:g} s is shorter than --min-duration={self.min_duration:g}")
        return count

    def frames(self, samples: FloatArray) -> FloatArray:
        """A view of the analysis frames, (frames, window size)."""
        length, shift = self.window_size, self.window_shift
        first = 0 if self.snip_edges else shift // 2 - length // 2
        return frames_of(samples, first=first, length=length, shift=shift, count=self.count_frames(len(samples)))

    def origin(self) -> dict[str, str]:
        """The options on which two sets of features must agree to be comparable."""
        options = {name: value for name, value in self.as_options().items() if name not in _NOT_IN_ORIGIN}
        return options | {"postprocess": "none"}


def _window(settings: MelSettings) -> FloatArray:
    phase = np.linspace(0, 2 * np.pi, settings.window_size)
    hann = 0.5 - 0.5 * np.cos(phase)
    windows: dict[str, FloatArray] = {
        "povey": hann**0.85,
        "hamming": 0.54 - 0.46 * np.cos(phase),
        "hanning": hann,
        "rectangular": np.ones_like(phase),
        "sine": np.sin(phase / 2),
        "blackman": hann + (0.5 - settings.blackman_coeff) * (np.cos(2 * phase) - 1),
    }
    return windows[settings.window_type]


def _warp(hertz: FloatArray, low: float, high: float, settings: MelSettings) -> FloatArray:
    """VTLN: divide frequencies between two knees by the factor, and keep the ends of the band in place."""
    factor = settings.vtln_warp
    upper = settings.vtln_high + (settings.rate / 2 if settings.vtln_high < 0 else 0)
    knees = [settings.vtln_low * max(1, factor), upper * min(1, factor)]
    if not (low < settings.vtln_low and knees[0] < knees[1] and upper < high):
        raise InputError(f"--vtln-low and --vtln-high must lie in order between {low:g} and {high:g} Hz")
    return np.interp(hertz, [low, *knees, high], [low, knees[0] / factor, knees[1] / factor, high])


def _mel_filters(settings: MelSettings) -> FloatArray:
    """Triangles on the mel scale, (FFT bins, mel bins). The scale's constant factor cancels."""
    nyquist = settings.rate / 2
    low, high = settings.low_freq, settings.high_freq + (nyquist if settings.high_freq <= 0 else 0)
    if not low < high <= nyquist:
        raise InputError(
            f"--low-freq and --high-freq give the band {low:g} to {high:g} Hz, which must rise and end by "
            f"{nyquist:g} Hz, half of --sample-frequency"
        )
    edges = np.linspace(np.log1p(low / 700), np.log1p(high / 700), settings.num_mel_bins + 2)
    if settings.vtln_warp != 1:
        edges = np.log1p(_warp(700 * np.expm1(edges), low, high, settings) / 700)
    mel = np.log1p(np.fft.rfftfreq(settings.fft_size, 1 / settings.rate) / 700)[:, None]
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    filters: FloatArray = np.minimum((mel - left) / (centre - left), (right - mel) / (right - centre)).clip(min=0)
    if not filters.any(axis=0).all():
        raise InputError(f"--num-mel-bins={settings.num_mel_bins} is too many for this band and --frame-length")
    return filters


@lru_cache(maxsize=32)
def _transforms(settings: MelSettings) -> list[FloatArray]:
    """The window and the mel filters."""
    return [part.astype(np.float32) for part in (_window(settings), _mel_filters(settings))]


def _dithered(samples: FloatArray, settings: MelSettings) -> FloatArray:
    """Add uniform white noise. It has the spectrum of Gaussian noise, at a fifth of the cost."""
    random = np.random.default_rng([settings.seed, seed_of(samples)])
    scale = np.float32(settings.dither * 3**0.5 / 2**15)
    noisy: FloatArray = scale * random.integers(-(2**15), 2**15, len(samples), np.int16)
    noisy += samples
    return noisy


def _mel_and_energy(frames: FloatArray, settings: MelSettings, use_energy: bool, use_power: bool) -> list[FloatArray]:
    (window, filters), size = _transforms(settings), settings.fft_size
    centred = settings.remove_dc_offset
    powers = power_spectra(frames, window, size, centred=centred, emphasis=settings.preemphasis_coefficient)
    if not use_energy:
        energy: FloatArray = np.ones(0)
    elif settings.raw_energy:
        energy = energies(frames, centred)
    else:  # By Parseval's theorem. Most bins have a mirror image.
        energy = (powers.sum(axis=1) + powers[:, 1 : (size + 1) // 2].sum(axis=1)) / size
    mel = (powers if use_power else np.sqrt(powers)) @ filters
    return [mel, np.log(np.maximum(energy, max(settings.energy_floor, _EPSILON)))]


def mel_blocks(
    samples: FloatArray, settings: MelSettings, use_energy: bool, use_power: bool = True
) -> Iterator[list[FloatArray]]:
    """For each run of frames: the filters' outputs, (frames, mel bins), and with `use_energy` the log energies."""
    samples = np.ascontiguousarray(samples, np.float32)
    frames = settings.frames(_dithered(samples, settings) if settings.dither else samples)
    for block in blocks(len(frames)):
        yield _mel_and_energy(frames[block], settings, use_energy, use_power)


def log_in_place(mel: FloatArray) -> FloatArray:
    return np.log(mel.clip(_EPSILON, np.inf, out=mel), out=mel)


def join_blocks(parts: Sequence[FloatArray], settings: MelSettings, energy_last: bool) -> FloatArray:
    """The features of a whole utterance. With `energy_last`, the first column moves to the end."""
    feats = np.concatenate(parts)
    if settings.subtract_mean:
        feats -= feats.mean(axis=0, dtype=np.float64)
    return np.roll(feats, -1, axis=1) if energy_last else feats
