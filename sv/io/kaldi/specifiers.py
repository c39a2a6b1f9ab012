"""Kaldi's table specifiers: options, a colon, then a target, as in `ark,t:-` or `scp:feats.scp`."""

import os
from dataclasses import dataclass

from sv.errors import InputError
from sv.io.streams import is_output_file

_READ_OPTIONS = {"ark", "scp", "t", "b", "s", "ns", "cs", "ncs", "o", "no", "p", "np", "bg"}
_WRITE_OPTIONS = {"ark", "scp", "t", "b", "f", "nf", "p"}
NPZ_ADVICE = (
    "an .npz or .pt file is not read, as its layout is unknown; save each vector with numpy.save, "
    "and list the files in an scp with lines of '<id> <file>.npy'"
)


@dataclass(frozen=True)
class Rspecifier:
    kind: str  # `ark` or `scp`
    target: str
    permissive: bool
    sorted: bool


@dataclass(frozen=True)
class Wspecifier:
    """Without `ark`, `scp` is an existing list of destinations. With it, `scp` is the index to write."""

    ark: str | None
    scp: str | None
    binary: bool
    flush: bool
    permissive: bool


def is_specifier(text: str) -> bool:
    options, colon, _ = text.partition(":")
    return bool(colon) and not {"ark", "scp"}.isdisjoint(option.strip() for option in options.split(","))


def _split(text: str, allowed: set[str], use: str) -> tuple[list[str], str]:
    if not is_specifier(text):
        kind = "scp" if text.endswith(".scp") else "ark"
        raise InputError(f"'{text}' is not a table specifier, which starts with ark: or scp:, as in '{kind}:{text}'")
    if text[-1].isspace():
        raise InputError(f"'{text}': remove the blank at the end of the specifier")
    prefix, _, target = text.partition(":")
    options = [option.strip() for option in prefix.split(",")]
    for option in options:
        if option not in allowed:
            raise InputError(f"'{text}': '{option}' is not an option for {use}; use {', '.join(sorted(allowed))}")
    return options, target


def _is_on(options: list[str], on: str, off: str) -> bool:
    """The last of an option and its opposite wins."""
    return [option for option in options if option in (on, off)][-1:] == [on]


def parse_rspecifier(text: str) -> Rspecifier:
    if text.lower().endswith((".npz", ".pt")):
        raise InputError(f"'{text}': {NPZ_ADVICE}")
    options, target = _split(text, _READ_OPTIONS, "reading")
    kinds = [option for option in options if option in ("ark", "scp")]
    if len(kinds) != 1:
        raise InputError(f"'{text}': a table is read from either ark: or scp:")
    return Rspecifier(kinds[0], target, _is_on(options, "p", "np"), _is_on(options, "s", "ns"))


def parse_wspecifier(text: str) -> Wspecifier:
    options, target = _split(text, _WRITE_OPTIONS, "writing")
    kinds = [option for option in options if option in ("ark", "scp")]
    targets = target.split(",", len(kinds) - 1)
    if kinds not in (["ark"], ["scp"], ["ark", "scp"]) or len(targets) != len(kinds):
        raise InputError(f"'{text}': write to ark:FILE, ark,scp:FILE.ark,FILE.scp or scp:LIST")
    if len(kinds) == 2:
        if not is_output_file(targets[0]):
            raise InputError(f"'{text}': an scp can point only into an archive that is a file")
        if os.path.realpath(targets[0]) == os.path.realpath(targets[1]):
            raise InputError(f"'{text}': the archive and the scp need different names")
    names = dict(zip(kinds, targets, strict=True))
    binary, flush = not _is_on(options, "t", "b"), _is_on(options, "f", "nf")
    return Wspecifier(names.get("ark"), names.get("scp"), binary, flush, "p" in options)
