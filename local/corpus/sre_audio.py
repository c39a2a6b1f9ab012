"""Where one evaluation's audio is: on copies of its discs, or in a Kaldi data directory."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from corpus.disc import list_files
from corpus.prepared import read_prepared
from corpus.sre_lists import Label, Side, base_name, is_summed_or_excerpt
from sv.cli import log
from sv.errors import InputError, UnusableError, examples
from sv.io.audio import wav_scp_value
from sv.io.audio.commands import recognise
from sv.io.audio.sphere import read_sphere_header

RATE = 8000
_TWO_CHANNEL = ("sre05", "sre06")  # Their only files of one channel are summed, and no folder sets those apart.
Paths = dict[str, list[str]]


def are_copies(paths: list[str]) -> bool:
    return all(filecmp.cmp(paths[0], other, shallow=False) for other in paths[1:])


def _is_mono(path: str) -> bool:
    with open(path, "rb") as stream:
        try:
            return read_sphere_header(stream).channels == 1
        except UnusableError:  # Stage 1 names and counts damaged files.
            return False


@dataclass
class Corpus:
    """Discs fill `files` (by base name) and `tables` (by file name). A data directory fills the other two."""

    name: str
    files: Paths = field(default_factory=lambda: defaultdict(list))
    tables: Paths = field(default_factory=lambda: defaultdict(list))
    prepared: dict[Side, str] = field(default_factory=dict)
    labels: list[Label] = field(default_factory=list)
    excluded: set[str] = field(default_factory=set)

    def locate(self, sides: Iterable[Side]) -> dict[Side, str]:
        """The wav.scp values of those sides that are here, and that hold one voice."""
        sides = {side for side in sides if side.corpus == self.name}
        found = {side: self.prepared[side] for side in sides & self.prepared.keys()}
        ambiguous, summed = set(), set()
        for side in sides:
            if not (paths := self.files.get(side.name)):
                continue
            if not are_copies(paths):
                ambiguous.add(" and ".join(paths))
            elif not _is_mono(paths[0]):
                found[side] = wav_scp_value(Path(paths[0]), "ab".index(side.channel), rate=RATE)
            elif self.name in _TWO_CHANNEL or {side._replace(channel=channel) for channel in "ab"} <= sides:
                summed.add(side.name)
            else:  # SRE04 keeps each side in a file of its own.
                found[side] = wav_scp_value(Path(paths[0]), 0, rate=RATE)
        absent = {side.name for side in sides - found.keys()} - self.files.keys() - self.excluded
        for names, what in [
            (ambiguous, "base names that different files share"),
            (summed, "files with both sides summed in one channel"),
            (absent, "listed files that are missing"),
        ]:
            if names:
                log.warning("%s: leaving out %d %s: %s", self.name, len(names), what, examples(sorted(names)))
        return found


def _read_discs(name: str, root: str) -> Corpus:
    corpus = Corpus(name)
    for relative, path in list_files(root):
        if not relative.endswith(".sph"):
            corpus.tables[relative.rpartition("/")[2]].append(path)
        elif is_summed_or_excerpt(relative):
            corpus.excluded.add(base_name(relative))
        else:
            corpus.files[base_name(relative)].append(path)
    if not corpus.files:
        raise InputError(f"--{name}: {root} has no .sph files at any depth, and no utt2spk")
    return corpus


def _side_of(corpus: str, utt: str, value: str) -> Side:
    """NIST's name for an utterance: from its sph2pipe command, else from an id that ends in `-<name>-A`."""
    decoding = recognise(value)
    if decoding and str(decoding.source).lower().endswith(".sph") and decoding.channel < 2:
        return Side(corpus, base_name(str(decoding.source)), "ab"[max(decoding.channel, 0)])
    match = re.search(r"(?:^|[-_])([a-z]{4,6})(?:_sre12)?[-_]([ab])$", utt.lower())
    return Side(corpus, match[1], match[2]) if match else Side(corpus, utt, "a")


def _read_data_dir(name: str, root: str) -> Corpus:
    data = read_prepared(Path(root), ["wav.scp"] if name == "sre12" else ["wav.scp", "spk2gender"])
    if "segments" in data.tables:
        raise InputError(f"--{name}: {root} has segments, but the recipe needs one utterance for each whole side")
    corpus, genders, wavs = Corpus(name), data.genders, data.tables["wav.scp"]
    for utt, speaker in data.utt2spk.items():
        side = _side_of(name, utt, wavs[utt])
        if is_summed_or_excerpt(wavs[utt].lower()):
            corpus.excluded.add(side.name)
            continue
        if corpus.prepared.setdefault(side, wavs[utt]) != wavs[utt]:  # Another recording, whatever its name says.
            side = Side(name, utt, "a")
            corpus.prepared[side] = wavs[utt]
        if name != "sre12":  # Who speaks in SRE12 is for its tables to say.
            corpus.labels.append(Label(side, speaker, genders[speaker]))
    return corpus


def read_corpus(name: str, root: str) -> Corpus:
    return (_read_data_dir if Path(root, "utt2spk").exists() else _read_discs)(name, root)
