"""Kaldi's `DiagGmm` files, such as `final.dubm`, in binary or text form."""

from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.model_reader import ModelReader
from sv.io.kaldi.objects import BINARY, encode, located, open_object_output
from sv.io.origin import Origin, digest
from sv.io.streams import Name, open_input
from sv.models.gmm import DiagGmm


def _read_parts(stream: IO[bytes]) -> tuple[FloatArray, FloatArray, FloatArray]:
    reader = ModelReader(stream, "a diagonal GMM")
    if reader.first.startswith(b"<FullGMM"):
        raise InputError("a full-covariance GMM; make a diagonal one with Kaldi's fgmm-global-to-gmm")
    reader.check(reader.first, b"<DiagGMM>", b"<DiagGMMBegin>")
    token = reader.token()
    if token == b"<GCONSTS>":  # They follow from the rest.
        reader.unchecked_array()
        token = reader.token()
    parts = []
    for label, ndim in (b"<WEIGHTS>", 1), (b"<MEANS_INVVARS>", 2), (b"<INV_VARS>", 2):
        reader.check(token, label)
        with located(label.decode()):
            parts.append(reader.array(ndim))
        token = reader.token()
    reader.check(token, b"</DiagGMM>", b"<DiagGMMEnd>")
    return parts[0], parts[1], parts[2]


def read_gmm(name: Name) -> DiagGmm:
    with open_input(name) as stream, located(name):
        weights, scaled_means, precisions = _read_parts(stream)
        if not precisions.size or scaled_means.shape != precisions.shape or len(weights) != len(precisions):
            raise InputError(
                f"{len(weights)} weights, means of shape {scaled_means.shape} "
                f"and variances of shape {precisions.shape} do not make a GMM"
            )
        if precisions.min() < np.finfo(np.float32).tiny:
            raise InputError("every variance of a GMM must be positive and finite")
        if weights.min() < 0 or abs(weights.sum() - 1) > 0.01:
            raise InputError(f"the weights of a GMM must not be negative and must add up to 1, not {weights.sum():g}")
    return DiagGmm(weights, scaled_means / precisions, 1 / precisions)


def write_gmm(name: Name, gmm: DiagGmm, *, binary: bool = True, origin: Origin | None = None) -> None:
    """Write in single precision, as Kaldi does."""
    with np.errstate(all="ignore"):  # What is not finite is refused below.
        exponents = (np.log(2 * np.pi * gmm.variances) + gmm.means**2 / gmm.variances).sum(axis=1)
        parts = {
            "<GCONSTS>": np.log(np.maximum(gmm.weights, np.finfo(np.float64).tiny)) - exponents / 2,
            "<WEIGHTS>": gmm.weights,
            "<MEANS_INVVARS>": gmm.means / gmm.variances,
            "<INV_VARS>": 1 / gmm.variances,
        }
    with open_object_output(name, origin) as stream:
        stream.write(BINARY + b"<DiagGMM> " if binary else b"<DiagGMM> \n")
        for label, part in parts.items():
            with located(label):
                stream.write(f"{label} ".encode() + encode(part.astype(np.float32), binary=binary).removeprefix(BINARY))
        stream.write(b"</DiagGMM> " if binary else b"</DiagGMM> \n")


def ubm_digest(ubm: DiagGmm) -> str:
    return digest(ubm.weights, ubm.means, ubm.variances)
