"""Knowing a speaker network by what it computes: its embeddings of a synthetic signal.

Systems store them, so neither the signal nor its lengths may ever change.
"""

from dataclasses import replace

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.network.runner import Network

# CAM++ pools over windows of 2 s. These give it part of one window, and a whole one with part of the next.
_SECONDS = 0.6, 2.3
# As a share of an embedding's length. Other processors and runtimes move CAM++'s by under 0.0001, and weights in
# float16 by under 0.01. Another window for the features moves them by 0.2, and onnxruntime's faulty pooling by more.
_TOLERANCE = 0.03


def probe_signal(rate: int) -> FloatArray:
    """A buzz of gliding pitch and timbre, in syllables, on the 16-bit scale. Noise keeps every band above rounding."""
    time = np.arange(round(max(_SECONDS) * rate)) / rate
    phase = 2 * np.pi * 140 * time + 30 * np.sin(2 * np.pi * 0.9 * time)
    buzz = sum(np.sin(k * phase) * (1 + np.sin(0.7 * k + 9 * time)) / k for k in range(1, 21))
    noise = np.random.RandomState(0).uniform(-1, 1, len(time))  # NumPy keeps only this generator's numbers for good.
    return np.asarray(4000 * buzz * np.sin(2 * np.pi * 1.7 * time) ** 2 + 20 * noise, np.float32)


def probe(network: Network) -> FloatArray:
    """What the network and its features give for the signal, (2, dimension).

    Speech detection, dither and the length that shows duration are left out, for they are no part of a network.
    """
    front_end, rate = replace(network.front_end, speech_only=False), network.front_end.fbank.rate
    signal = probe_signal(rate)
    return np.array([network.plain_embedding(front_end.listen(signal[: round(s * rate)], rate)[0]) for s in _SECONDS])


def probes_agree(found: FloatArray, recorded: FloatArray) -> bool:
    """Whether two results of `probe` are those of one network, correctly computed."""
    if found.shape != recorded.shape:
        return False
    return bool((np.linalg.norm(found - recorded, axis=1) <= _TOLERANCE * np.linalg.norm(recorded, axis=1)).all())


def check_probe(network: Network, recorded: FloatArray | None) -> None:
    """Refuse a network that does not compute here what it did for the system that recorded this.

    Args:
        recorded: None for a system of release 0.3.0, which kept no record and gave every network its frames first.
    """
    if recorded is None:
        if network.takes_bins_first:
            raise InputError(f"the system was built with the axes of {network.model} swapped; run its recipe again")
    elif not probes_agree(probe(network), recorded):
        raise InputError(
            f"{network.model} gives other embeddings here than where the system was built, so its scores would be "
            "wrong; install the version of onnxruntime that built it, or build it again here"
        )
