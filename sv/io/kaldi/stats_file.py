"""UBM statistics as Kaldi's binary `AccumDiagGmm` files, written in double precision."""

import struct

import numpy as np

from sv.errors import InputError
from sv.io.kaldi.objects import BINARY, checked, encode, located, read_binary
from sv.io.origin import Origin, record_origin
from sv.io.streams import Name, open_input, open_output
from sv.models.gmm import Stats

_START, _END = BINARY + b"<GMMACCS> ", b"</GMMACCS> "
_PARTS = (b"<OCCUPANCY> ", 1), (b"<MEANACCS> ", 2), (b"<DIAGVARACCS> ", 2)
_MEANS_VARIANCES_WEIGHTS = 7


def _header(size: int, dim: int) -> bytes:
    fields = b"<VECSIZE> ", 4, dim, b"<NUMCOMPONENTS> ", 4, size, b"<FLAGS> ", -2, _MEANS_VARIANCES_WEIGHTS
    return _START + struct.pack("<10sbi16sbi8sbH", *fields)


def write_stats(name: Name, stats: Stats, origin: Origin) -> None:
    with open_output(name) as stream, located(name):
        stream.write(_header(*stats.sums.shape))
        for (label, _), part in zip(_PARTS, (stats.occupancies, stats.sums, stats.squares), strict=True):
            stream.write(label + encode(part).removeprefix(BINARY))
        stream.write(_END)
        record_origin(name, stream, origin)


def read_stats(name: Name) -> Stats:
    fault = InputError("damaged, or not binary statistics from acc_ubm_stats.py or gmm-global-acc-stats")
    with open_input(name) as stream, located(name):
        if not stream.read(len(_header(0, 0))).startswith(_START):
            raise fault
        parts = []
        for label, ndim in _PARTS:
            if stream.read(len(label)) != label:
                raise fault
            parts.append(checked(read_binary(stream), ndim).astype(np.float64))
        occupancies, sums, squares = parts
        if stream.read(len(_END)) != _END or sums.shape != squares.shape or len(sums) != len(occupancies):
            raise fault
        if not sums.size or occupancies.min() < 0:
            raise fault
    return Stats(occupancies, sums, squares)
