"""A speaker network: from the features of some speech to its embedding."""

from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, NoSpeechError, UnusableError
from sv.io.kaldi.objects import located
from sv.io.origin import Origin, fingerprint
from sv.models.cosine import duration_length, on_sphere
from sv.network.conventions import NetworkSettings, bins_axis, network_input
from sv.network.files import companions
from sv.network.session import Session
from sv.settings import format_value

_PIECE_FRAMES = 6000  # A minute. The network's memory grows with what it hears at once.
_MIN_FRAMES = 25  # Fewer are repeated up to this, so that something is left after a network's strides.


class Network:
    """A model from features, (batch, frames, mel bins) or (batch, mel bins, frames), to embeddings, (batch, dimension).

    Attributes:
        front_end: Makes the features that it takes.
    """

    def __init__(self, model: Path, settings: NetworkSettings) -> None:
        self.model, self._session, self._settings = model, Session(model), settings
        inputs, outputs = self._session.inputs, self._session.outputs
        if len(inputs) != 1 or len(inputs[0].shape) != 3 or len(outputs) != 1:
            found = ", ".join(f"{each.name} {each.shape}" for each in inputs)
            raise InputError(
                f"{model} is not a speaker network that can be run here, with one input, of filterbank features, "
                f"and one output: it takes {found}, and gives {', '.join(each.name for each in outputs)}"
            )
        with located(model):
            self.front_end = network_input(self._session, settings)
            axis = bins_axis(self._session, self.front_end.fbank.num_mel_bins, settings.network_layout)
        self.takes_bins_first = axis == 1
        frames = inputs[0].shape[2 if self.takes_bins_first else 1]
        self._fixed_frames = frames if isinstance(frames, int) else 0

    def origin(self) -> Origin:
        """What two sets of embeddings must agree on to be comparable."""
        files = [self.model, *(self.model.parent / name for name in companions(self.model))]
        return {
            "network": "+".join(fingerprint(file)[:12] for file in files[:3]),
            "window": self.front_end.fbank.window_type,
            "rate": str(self.front_end.fbank.rate),
            "half-seconds": format_value(self._settings.half_seconds),
            "both-bands": format_value(self._settings.both_bands),
        }

    def _pieces(self, feats: FloatArray) -> list[FloatArray]:
        """Of equal length. Those of a model that takes a fixed number of frames overlap."""
        size = self._fixed_frames or _PIECE_FRAMES
        count = -(-len(feats) // size)
        if len(feats) < (least := self._fixed_frames or _MIN_FRAMES):
            return [np.resize(feats, (least, feats.shape[1]))]
        if not self._fixed_frames:
            return np.array_split(feats, count)
        return [feats[start : start + size] for start in np.linspace(0, len(feats) - size, count, dtype=int)]

    def _run(self, feats: FloatArray) -> FloatArray:
        centred = feats - feats.mean(axis=0)
        (output,) = self._session.run((centred.T if self.takes_bins_first else centred)[None])
        if output.size != output.shape[-1] or output.size < 2:
            raise InputError(f"{self.model} gives an array of shape {output.shape}, not one embedding")
        return output.ravel()

    def plain_embedding(self, feats: FloatArray) -> FloatArray:
        """The embedding of what `front_end` heard. That of a long recording is the mean over its pieces."""
        if not len(feats):
            raise NoSpeechError("no speech")
        embedding: FloatArray = np.mean([self._run(piece) for piece in self._pieces(feats)], axis=0)
        if not (np.isfinite(embedding).all() and embedding.any()):
            raise UnusableError("the network gives it no embedding")
        return embedding

    def embed(self, feats: FloatArray, half_each: bool = False) -> FloatArray:
        """The plain embedding or, if the settings ask, the mean of two bands' at the length that shows its duration.

        Args:
            half_each: One band hears only the first half of the frames, and the other only the second.
        """
        if self._settings.both_bands and (narrow := self.front_end.narrowed(feats)) is not None:
            bands = (feats[: len(feats) // 2], narrow[len(feats) // 2 :]) if half_each else (feats, narrow)
            embedding = on_sphere(np.stack([self.plain_embedding(band) for band in bands])).mean(axis=0)
        else:
            embedding = self.plain_embedding(feats)
        seconds, half_seconds = len(feats) * self.front_end.shift_seconds, self._settings.half_seconds
        return duration_length(embedding, seconds, half_seconds) if half_seconds else embedding
