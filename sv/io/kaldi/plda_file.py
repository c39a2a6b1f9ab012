"""Kaldi's `Plda` files, and the LDA transforms that go before them."""

from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.model_reader import ModelReader, doubles
from sv.io.kaldi.objects import BINARY, located, read_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.origin import Origin, digest, record_origin, vector_origin
from sv.io.streams import Name, open_input, open_output
from sv.models.lda import project_to_sphere
from sv.models.plda import Plda
from sv.settings import Settings, setting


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
    with open_output(name) as stream, located(name):
        parts = map(doubles, (plda.mean, plda.transform, plda.psi))
        stream.write(BINARY + b"<Plda> " + b"".join(parts) + b"</Plda> ")
        record_origin(name, stream, origin)


@dataclass(frozen=True)
class InputSettings(Settings):
    lda: str = setting("", "Take each vector through this affine matrix first, and normalise its length")

    def read(self, rspecifier: str, keys: list[str] | None = None, dim: int | None = None) -> tuple[FloatArray, Origin]:
        """Vectors as a PLDA model of `dim` dimensions takes them, and their origin."""
        if not self.lda:
            origin = vector_origin(rspecifier)  # If it is unknown, another program may have applied the LDA.
            return read_vectors(rspecifier, keys, dim)[1], origin and origin | {"lda": "none"}
        lda, vectors = read_matrix(self.lda), read_vectors(rspecifier, keys)[1]
        if lda.shape != (needed := (dim or len(lda), vectors.shape[1] + 1)):
            raise InputError(f"{self.lda} has shape {lda.shape}, but an affine transform of {needed} is needed")
        return project_to_sphere(vectors, lda), vector_origin(self.lda, rspecifier) | {"lda": digest(lda)}
