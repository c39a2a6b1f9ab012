"""LibriSpeech as a verification task. A chapter stands for a recording session, so target trials cross chapters."""

import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from corpus.download import download, unpack
from sv.errors import InputError, examples
from sv.io.audio import wav_scp_value
from sv.io.lists.datadir import DataDir
from sv.io.text import read_lines

BACKGROUND_SUBSETS = ("test-other", "dev-other", "train-clean-5", "train-clean-100")
EVALUATION_SUBSETS = ("dev-clean", "test-clean")
BACKGROUND_SECONDS, EVALUATION_SECONDS = 40, 60
ARCHIVES = {  # Each subset's OpenSLR resource and MD5.
    "dev-clean": (12, "42e2234ba48799c1f50f24a7926300a1"),
    "dev-other": (12, "c8d0bcc9cca99d4f8b62fcc847357931"),
    "test-clean": (12, "32fa31d27d2e1cad72775fee3f4849a9"),
    "test-other": (12, "fb5a50374b501bb3bac4815ee91d3135"),
    "train-clean-5": (31, "5df7d4e78065366204ca6845bb08f490"),
    "train-clean-100": (12, "2a93770f6d5c6c964bc36631d331a522"),
}


def fetch(subset: str, mirror: str, folder: Path) -> None:
    """Put a subset in `folder`/LibriSpeech, where it appears only when whole."""
    root, scratch = folder / "LibriSpeech", folder / "partial"
    if (root / subset).is_dir():
        return
    shutil.rmtree(scratch / "LibriSpeech", ignore_errors=True)
    scratch.mkdir(parents=True, exist_ok=True)
    resource, md5 = ARCHIVES[subset]
    archive = scratch / f"{subset}.tar.gz"
    download(f"{mirror.rstrip('/')}/{resource}/{archive.name}", md5, archive)
    unpack(archive, scratch)
    root.mkdir(exist_ok=True)
    for table in (scratch / "LibriSpeech").glob("*.TXT"):
        if not (root / table.name).exists():
            table.replace(root / table.name)
    (scratch / "LibriSpeech" / subset).replace(root / subset)
    shutil.rmtree(scratch / "LibriSpeech")
    archive.unlink()
    if not any(scratch.iterdir()):  # It may hold the start of another subset.
        scratch.rmdir()


def find_root(corpus: Path) -> Path:
    """The folder with the subsets: the one given, or LibriSpeech/ inside it."""
    for root in (corpus, corpus / "LibriSpeech"):
        if (root / "SPEAKERS.TXT").is_file():
            return root
    raise InputError(f"{corpus} is not LibriSpeech: it has no SPEAKERS.TXT")


def read_genders(path: Path) -> dict[str, str]:
    genders = {}
    for where, line in read_lines(path):
        if not line.startswith(";"):
            match = re.match(r"([0-9]+)\s*\|\s*([FfMm])\s*\|", line)
            if not match:
                raise InputError(f"{where}: expected '<id> | F or M | ...', found '{line[:80]}'")
            genders[match[1]] = match[2].lower()
    return genders


def chapter_openings(subsets: Iterable[Path], seconds: float) -> Iterator[Path]:
    """Each chapter's utterances in id order, until they reach `seconds`. One that is in two subsets counts once."""
    import soundfile

    files = {path.stem: path for subset in subsets for path in subset.glob("*/*/[0-9]*-[0-9]*-[0-9]*.flac")}
    for _, utts in groupby(sorted(files), key=chapter):
        total = 0.0
        for utt in utts:
            if total < seconds:
                yield files[utt]
                try:
                    total += soundfile.info(files[utt]).duration
                except soundfile.SoundFileError:
                    continue  # Feature extraction names and counts it.


def chapter(utt: str) -> str:
    return utt.rpartition("-")[0]


def read_subsets(subsets: list[Path], seconds: float, genders: dict[str, str], rate: int | None) -> DataDir:
    wav = {path.stem: wav_scp_value(path, rate=rate) for path in chapter_openings(subsets, seconds)}
    if not wav:
        raise InputError(f"found no <speaker>/<chapter>/*.flac in {examples(subsets)}")
    utt2spk = {utt: utt.partition("-")[0] for utt in wav}
    if unknown := set(utt2spk.values()) - genders.keys():
        raise InputError(f"SPEAKERS.TXT lacks {len(unknown)} speakers: {examples(sorted(unknown))}")
    sessions = {utt: chapter(utt) for utt in wav}
    return DataDir({"utt2spk": utt2spk, "wav.scp": wav, "utt2session": sessions, "spk2gender": genders})


def split_evaluation(data: DataDir) -> tuple[DataDir, DataDir]:
    """Enrol each speaker who has two or more chapters on the lowest-numbered one, and test on all the rest."""
    enrolled = set()
    for utts in data.spk2utt.values():
        chapters = sorted({chapter(utt) for utt in utts}, key=lambda name: int(name.partition("-")[2]))
        enrolled |= {utt for utt in utts if len(chapters) > 1 and chapter(utt) == chapters[0]}
    return data.subset(enrolled), data.subset(data.utt2spk.keys() - enrolled)
