"""Kaldi's `IvectorExtractor` files, such as `final.ie`, and our own files of the sums that train one."""

import struct

import numpy as np

from sv.errors import InputError
from sv.io.kaldi.model_reader import ModelReader, doubles
from sv.io.kaldi.objects import BINARY, checked, located, open_object_output
from sv.io.origin import Origin, digest
from sv.io.streams import Name, open_input
from sv.models.ivectors import IvectorExtractor, IvectorSums


def read_extractor(name: Name) -> IvectorExtractor:
    with open_input(name) as stream, located(name):
        reader = ModelReader(stream, "an i-vector extractor")
        reader.check(reader.first, b"<IvectorExtractor>")
        if reader.array(2, b"<w>").size:
            raise InputError(
                "its Gaussians' weights depend on the i-vector (ivector-extractor-init --use-weights=true), which is "
                "not supported; extract with Kaldi's ivector-extract, and give the vectors to our back ends"
            )
        weights = reader.array(1, b"<w_vec>")
        reader.expect(b"<M>")
        loadings = [reader.array(2) for _ in range(reader.count())]
        if len(weights) != len(loadings) or len({loading.shape for loading in loadings}) > 1 or not loadings[0].size:
            raise InputError("damaged: its weights and matrices differ in number or in shape")
        reader.expect(b"<SigmaInv>")
        precisions = np.stack([reader.symmetric(len(loading)) for loading in loadings])
        if precisions.diagonal(axis1=1, axis2=2).min() <= 0:
            raise InputError("damaged: a variance is not positive")
        reader.expect(b"<IvectorOffset>")
        offset = reader.number()
        reader.expect(b"</IvectorExtractor>")
    return IvectorExtractor(weights, np.stack(loadings), precisions, offset)


def write_extractor(name: Name, model: IvectorExtractor, origin: Origin | None = None) -> None:
    size, dim, _ = model.loadings.shape
    with open_object_output(name, origin) as stream:
        stream.write(BINARY + b"<IvectorExtractor> <w> " + doubles(np.zeros((0, 0))))
        stream.write(b"<w_vec> " + doubles(model.weights) + b"<M> " + struct.pack("<bi", 4, size))
        for loading in model.loadings:
            stream.write(doubles(loading))
        stream.write(b"<SigmaInv> ")
        for triangle in model.precisions[:, np.tri(dim, dtype=bool)]:
            stream.write(b"DP " + struct.pack("<bi", 4, dim) + triangle.astype("<f8").tobytes())
        stream.write(b"<IvectorOffset> " + struct.pack("<bd", 8, model.offset) + b"</IvectorExtractor> ")


def extractor_origin(model: IvectorExtractor) -> Origin:
    """What marks the i-vectors and the sums of this model."""
    return {"extractor": digest(model.means, model.loadings[0], model.precisions[0])}


def write_sums(name: Name, sums: IvectorSums, origin: Origin) -> None:
    with open_object_output(name, origin) as stream:
        stream.write(BINARY + b"<IvectorSums> ")
        for part in sums.parts:
            stream.write(b"FM " + struct.pack("<bibi", 4, part.shape[0], 4, part.shape[1]))
            stream.write(np.ascontiguousarray(part, "<f4").data)  # Without a copy, as they may be large.
        stream.write(b"</IvectorSums> ")


def read_sums(name: Name, model: IvectorExtractor) -> IvectorSums:
    with open_input(name) as stream, located(name):
        reader = ModelReader(stream, "statistics from acc_ivector_stats.py")
        reader.check(reader.first, b"<IvectorSums>")
        parts = [checked(reader.unchecked_array(), 2) for _ in IvectorSums.shapes(model)]
        reader.expect(b"</IvectorSums>")
        if [part.shape for part in parts] != IvectorSums.shapes(model):
            raise InputError("these are the statistics of an extractor of another size")
    return IvectorSums(*parts)
