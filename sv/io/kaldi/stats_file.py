"""UBM statistics as Kaldi's binary `AccumDiagGmm` files, written in double precision."""

import struct

from sv.errors import InputError
from sv.io.kaldi.model_reader import ModelReader, doubles
from sv.io.kaldi.objects import BINARY, located, open_object_output
from sv.io.origin import Origin
from sv.io.streams import Name, open_input
from sv.models.gmm import Stats

_PARTS = {b"<OCCUPANCY>": 1, b"<MEANACCS>": 2, b"<DIAGVARACCS>": 2}
_HEADER = struct.Struct("<10sbi16sbi8sbH")
_MEANS_VARIANCES_WEIGHTS = 7


def write_stats(name: Name, stats: Stats, origin: Origin) -> None:
    size, dim = stats.sums.shape
    fields = b"<VECSIZE> ", 4, dim, b"<NUMCOMPONENTS> ", 4, size, b"<FLAGS> ", -2, _MEANS_VARIANCES_WEIGHTS
    with open_object_output(name, origin) as stream:
        stream.write(BINARY + b"<GMMACCS> " + _HEADER.pack(*fields))
        for label, part in zip(_PARTS, (stats.occupancies, stats.sums, stats.squares), strict=True):
            stream.write(label + b" " + doubles(part))
        stream.write(b"</GMMACCS> ")


def read_stats(name: Name) -> Stats:
    with open_input(name) as stream, located(name):
        reader = ModelReader(stream, "binary statistics from acc_ubm_stats.py or gmm-global-acc-stats")
        reader.check(reader.first, b"<GMMACCS>")
        stream.read(_HEADER.size)  # The sizes follow from the arrays.
        occupancies, sums, squares = (reader.array(ndim, label) for label, ndim in _PARTS.items())
        reader.expect(b"</GMMACCS>")
        if not sums.size or sums.shape != squares.shape or len(sums) != len(occupancies) or occupancies.min() < 0:
            raise InputError("damaged: the statistics differ in shape, or a count is negative")
    return Stats(occupancies, sums, squares)
