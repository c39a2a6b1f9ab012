"""Kaldi's `Plda` files, and the mean and the LDA transform that go before them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.model_reader import ModelReader, doubles
from sv.io.kaldi.objects import BINARY, located, open_object_output, read_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.origin import Origin, digest, vector_origin
from sv.io.streams import Name, open_input
from sv.models.lda import apply_affine, normalise_length
from sv.models.plda import Plda
from sv.settings import Settings, setting

_ENOUGH_VECTORS = 10_000


def read_plda(name: Name) -> Plda:
    with open_input(name) as stream, located(name):
        reader = ModelReader(stream, "a PLDA model")
        reader.check(reader.first, b"<Plda>")
        mean, transform, psi = reader.array(1), reader.array(2), reader.array(1)
        reader.expect(b"</Plda>")
        if not len(mean) or transform.shape != (len(mean), len(mean)) or psi.shape != mean.shape:
            raise InputError(f"shapes of {mean.shape}, {transform.shape} and {psi.shape} do not make a PLDA model")
        if psi.min() < -1e-9:  # Kaldi's adaptation can leave a zero just below 0.
            raise InputError("a variance of the PLDA model is negative")
    return Plda(mean, transform, psi.clip(min=0))


def write_plda(name: Name, plda: Plda, origin: Origin | None = None) -> None:
    with open_object_output(name, origin) as stream:
        parts = map(doubles, (plda.mean, plda.transform, plda.psi))
        stream.write(BINARY + b"<Plda> " + b"".join(parts) + b"</Plda> ")


@dataclass(frozen=True)
class MeanSettings(Settings):
    mean: str = setting("", "Subtract this vector from every other first, such as Kaldi's mean.vec")

    def centred(self, vectors: FloatArray) -> FloatArray:
        if not self.mean:
            return vectors
        mean = read_matrix(self.mean, ndim=1)
        if len(mean) != vectors.shape[1]:
            raise InputError(f"{self.mean} has dimension {len(mean)}, but the vectors have {vectors.shape[1]}")
        return vectors - mean


@dataclass(frozen=True)
class InputSettings(MeanSettings):
    lda: str = setting("", "Then take each vector through this linear or affine matrix, and normalise its length")

    def read(self, rspecifier: str, keys: list[str] | None = None, dim: int | None = None) -> tuple[FloatArray, Origin]:
        """Vectors for a PLDA model of `dim` dimensions, which are not yet `normalised`, and their origin."""
        if not self.lda:
            origin = vector_origin(rspecifier)  # If it is unknown, another program may have applied the LDA.
            return self.centred(read_vectors(rspecifier, keys, dim)[1]), origin and origin | {"lda": "none"}
        lda, vectors = read_matrix(self.lda), self.centred(read_vectors(rspecifier, keys)[1])
        if lda.shape[1] == vectors.shape[1]:
            lda = np.column_stack([lda, np.zeros(len(lda))])
        if lda.shape != (needed := (dim or len(lda), vectors.shape[1] + 1)):
            raise InputError(f"{self.lda} has shape {lda.shape}, but an affine transform of {needed} is needed")
        self._refuse_forgotten_mean(vectors, lda)
        return apply_affine(vectors, lda), vector_origin(self.lda, rspecifier) | {"lda": digest(lda)}

    def _refuse_forgotten_mean(self, vectors: FloatArray, lda: FloatArray) -> None:
        """Kaldi keeps mean.vec beside its transform. It is due if it brings these vectors much nearer to zero."""
        file = Path(self.lda).parent / "mean.vec"
        if self.mean or not file.is_file() or len(mean := read_matrix(file, ndim=1)) != vectors.shape[1]:
            return
        centre = vectors.mean(axis=0, dtype=np.float64)
        without, with_it = np.square(apply_affine(np.stack([centre, centre - mean]), lda)).sum(axis=1)
        if with_it < without / 2:
            raise InputError(f"the vectors do not fit {self.lda} until their mean is subtracted; give --mean={file}")

    def normalised(self, vectors: FloatArray) -> FloatArray:
        return normalise_length(vectors) if self.lda else vectors

    def check_fit(self, plda: Plda, name: Name, *tables: FloatArray) -> None:
        """Refuse vectors from `read` that lie far from the model's. Of very many, an even sample is enough.

        After an LDA they should have the variance 1 + psi. Normalising longer ones shrinks their spread.
        """
        step = sum(map(len, tables)) // _ENOUGH_VECTORS + 1
        vectors = np.vstack([table[::step] for table in tables])
        shrinkage = np.mean(1 + plda.psi) / np.mean(vectors**2).clip(min=1e-30) if self.lda else 1
        if plda.is_far_from(self.normalised(vectors), shrinkage):
            raise InputError(
                f"the vectors do not fit {name}: they all lie far to one side of those that trained it; check "
                "that they are from its extractor, and that --mean (Kaldi's mean.vec) and --lda are each applied once"
            )
