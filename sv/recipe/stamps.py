"""What each stage and each piece of training was done with, so that a run can refuse what is stale and reuse the rest.

Paths are relative to the current directory, which is the work directory.
"""

import logging
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from sv import __version__
from sv.errors import InputError
from sv.io.text import read_json, write_json
from sv.recipe import digests
from sv.recipe.roles import ROLES

log = logging.getLogger(__name__)

State = dict[str, dict[str, str]]
_KIND = "sv-stage", 1
_FOLDER = Path("exp", "stages")
_TRAIN = Path("data/train")
_ORIGINALS = _FOLDER / "originals"  # The audio that stage 0 read, if it made copies.


@dataclass(frozen=True)
class Job:
    """A stage, or the piece of one that depends only on the training data.

    Attributes:
        needs: The jobs that it builds on.
        reads: Files that a user may edit or replace, which count by their content. `{ubm}` is the folder of each
            UBM, and likewise for the other components of the streams.
        writes: Its results, which count by their size and date.
        is_replaceable: Whether a user may put their own in the place of its results.
    """

    stage: int
    needs: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    title: str = ""
    is_replaceable: bool = False


_UBMS = ("{ubm}/final.dubm", "{ubm}/postprocess.conf")
_PROJECTIONS = ("{projection}/final.mat",)
_LISTS = ("wav.scp", "segments", "utt2spk", "utt2roles", "utt2session", "utt2uniq", "spk2gender")
JOBS = {
    "0": Job(0),
    "1": Job(1, ("0",), ("data/*/wav.scp", "data/*/segments", "{input}/model/*")),
    "2": Job(
        2,
        ("1",),
        ("data/test2enroll", *(f"data/*/{name}" for name in ("utt2*", "spk2gender", "trials", "*.scp", "skipped"))),
    ),
    "3": Job(3, ("2",), _UBMS),
    "4": Job(4, ("2",), _UBMS),
    "5": Job(5, ("4",)),
    "6": Job(6, ("5",), _PROJECTIONS),
    "7": Job(7, ("3", "6")),
    "8": Job(8, ("7",)),
    "copies": Job(
        0,
        reads=("data/band",),
        writes=("data/noises.ark", "data/train/audio/*.ark", *(f"data/train/{name}" for name in _LISTS)),
        title="data/train",
        is_replaceable=True,
    ),
    "features": Job(
        1,
        ("copies",),
        ("data/train/wav.scp", "data/train/segments", "data/train/utt2spk"),
        (
            "data/train/**/feats.scp",
            "data/train/**/vad.scp",
            "data/train/skipped",
            "exp/mfcc/train.*.ark",
            "{input}/train.*",
            "{input}/model/*",
        ),
        "the features of data/train",
        is_replaceable=True,
    ),
    "ubms": Job(
        2,
        ("features",),
        (
            "exp/parts",
            *(f"{{part}}/sets/{role}/utt2spk" for role in ROLES),
            *(f"{{features}}/{role}/{name}" for role in ROLES for name in ("feats.scp", "vad.scp")),
        ),
        _UBMS,
        "the UBMs",
        is_replaceable=True,
    ),
    "baseline": Job(2, reads=_UBMS),
    "anchors": Job(3, ("ubms",), _UBMS, ("{anchors}/anchors.*", "{anchors}/whitening.mat"), "the anchor models"),
    "vectors": Job(4, ("ubms",), _UBMS, ("{vectors}/train.*", "{vectors}/final.*"), "the training vectors"),
    "projections": Job(5, ("vectors",), (), _PROJECTIONS, "the projections", is_replaceable=True),
    "backends": Job(
        6,
        ("vectors",),
        _PROJECTIONS,
        ("{backend}/tnorm.*", "{backend}/*.mat", "{backend}/plda"),
        "the back ends and cohorts",
    ),
    "calibration": Job(
        7, ("vectors", "backends"), ("{part}/calibration/fold*/*",), ("{part}/calibration/*.json",), "the calibration"
    ),
}


def _path(name: str) -> Path:
    return _FOLDER / f"{name}.json"


def _in_use(recorded: dict[str, str], present: dict[str, str]) -> dict[str, str]:
    """A record without the files that still exist, but belong to streams that the run has dropped."""
    return {name: value for name, value in recorded.items() if name in present or not Path(name).exists()}


class Stamps:
    """Records and compares the state of jobs.

    Args:
        settings: Gives the options that affect a stage, what the streams ask of it, and the files that they name.
        named: What each of stage 0's options names, which counts by what it holds.
        folders: Gives the folders that a pattern's `{name}` stands for.
    """

    def __init__(
        self,
        settings: Callable[[Job], State],
        named: Mapping[str, list[Path]],
        folders: Callable[[str], list[str]],
    ) -> None:
        self._settings, self._named, self._folders = settings, named, folders
        self._started: dict[str, State] = {}

    def _files(self, patterns: tuple[str, ...], data: str = "data") -> Iterator[tuple[str, Path]]:
        for pattern in patterns:
            head, _, rest = pattern.partition("/")
            for folder in self._folders(head[1:-1]) if head.startswith("{") else [head]:
                actual = Path(data if folder == "data" else folder)
                yield from ((f"{folder}/{path.relative_to(actual)}", path) for path in sorted(actual.glob(rest)))

    def _audio(self, name: str) -> tuple[dict[str, str], dict[str, str]]:
        """Of the audio, features or vectors that a job reads: what shows a change, and what proves there was none."""
        if name not in ("0", "1", "copies", "features"):
            return {}, {}
        sources = {data: digests.Sources(data) for data in (digests.data_dirs() if name.isdigit() else [_TRAIN])}
        proofs = {str(data): listed.proof() for data, listed in sources.items() if name != "0" or listed.copies}
        if name == "0":
            originals = _ORIGINALS.read_text(errors="surrogateescape").split("\0") if _ORIGINALS.exists() else []
            named = {f"what --{option} names": digests.of_inputs(paths) for option, paths in self._named.items()}
            return named | {"audio that noisy or filtered copies come from": digests.of_dates(originals)}, proofs
        inputs = {str(_TRAIN): digests.of_lists(_TRAIN)} if name == "copies" else {}
        for data, listed in sources.items():
            inputs[f"a file that {data} lists"] = digests.of_dates(listed.originals)
            inputs |= {str(table): digests.of_inputs([table]) for table in digests.vector_tables(data)}
            if name != "copies":
                inputs[f"a copy that {data} lists"] = digests.of_dates(listed.copies)
        return inputs, proofs

    def _inputs(self, name: str) -> State:
        job, (inputs, proofs) = JOBS[name], self._audio(name)
        inputs |= {label: digests.of_inputs([path]) for label, path in self._files(job.reads)}
        inputs |= {f"the output of stage {JOBS[need].stage}": digests.of_inputs([_path(need)]) for need in job.needs}
        settings = self._settings(job)
        inputs |= settings.pop("files", {})
        place = {"release": __version__, "folder": str(Path.cwd())}
        return settings | {"inputs": inputs, "proofs": proofs, "place": place}

    def _outputs(self, name: str, data: str = "data") -> dict[str, str]:
        return {label: digests.of_date(path) for label, path in self._files(JOBS[name].writes, data)}

    def keep_replacements(self) -> list[Path]:
        """Copy aside the models that a user has put in the place of the run's, before the run may train them again."""
        kept = []
        for name in (name for name in ("ubms", "projections", "calibration") if _path(name).exists()):
            for file, date in read_json(_path(name), *_KIND)["outputs"].items():
                if Path(file).is_file() and digests.of_date(file) != date:
                    copy = Path("exp/replaced", digests.of_inputs([Path(file)]), Path(file).name)
                    if not copy.exists():
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        kept.append(Path(shutil.copy2(file, copy)))
        return kept

    def forget(self, *names: str) -> None:
        for name in names:
            _path(name).unlink(missing_ok=True)

    def start(self, name: str, *, afresh: bool, data: str = "data") -> bool:
        """Whether a piece of training must be done. If so, `finish` records it.

        Args:
            data: Where the data of the earlier run is.
        """
        state = self._inputs(name)
        before = read_json(_path(name), *_KIND) if _path(name).exists() else {}
        if not afresh and all(
            before.get(key) == value for key, value in (state | {"outputs": self._outputs(name, data)}).items()
        ):
            return False
        if name != "copies":  # That stamp describes the earlier data, which a failure brings back.
            self.forget(name)
        self._started[name] = state
        return True

    def finish(self, stage: int) -> None:
        for name, state in self._started.items():
            write_json(_path(name), *_KIND, state | {"outputs": self._outputs(name)})
        self._started.clear()
        if stage == 0:
            sources = [digests.Sources(data) for data in digests.data_dirs()]
            has_copies = any(listed.copies for listed in sources)
            originals = [file for listed in sources for file in listed.originals] if has_copies else []
            _ORIGINALS.write_text("\0".join(originals), errors="surrogateescape")
        write_json(_path(str(stage)), *_KIND, self._inputs(str(stage)))

    def _change(self, stage: int) -> str | None:
        if not _path(str(stage)).exists():
            return f"stage {stage} has not finished"
        before = read_json(_path(str(stage)), *_KIND)
        if (place := before.get("place", {})).get("release") != __version__:
            return f"stage {stage} ran with another release of the toolkit"
        if place["folder"] != str(Path.cwd()):
            return f"the work directory was moved or copied from {place['folder']}, which its scp files still name"
        now = self._inputs(str(stage))
        for name, value in now["options"].items():
            if before["options"].get(name, value) != value:
                return f"stage {stage} ran with --{name} '{before['options'][name]}', not '{value}'"
        for name, value in now["streams"].items():
            if before["streams"].get(name) != value:
                return f"stage {stage} did not run with the present settings for {name}"
        if stage in (1, 7) and (dropped := before["streams"].keys() - now["streams"].keys()):
            return f"stage {stage} also made {min(dropped)}"
        for name in sorted(_in_use(before["inputs"], now["inputs"]).keys() | now["inputs"].keys()):
            # A corpus that is no longer mounted does not make what was computed from it wrong.
            if now["inputs"].get(name) not in (before["inputs"].get(name), digests.ABSENT):
                return f"{name} has changed since stage {stage} ran"
        for name, job in JOBS.items():
            if job.stage == stage and job.writes and not job.is_replaceable and _path(name).exists():
                recorded, outputs = read_json(_path(name), *_KIND)["outputs"], self._outputs(name)
                for file, _ in sorted(_in_use(recorded, outputs).items() ^ outputs.items()):
                    return f"{file} has changed since stage {stage} ran"
        if unproven := [data for data, proof in now["proofs"].items() if before.get("proofs", {}).get(data) != proof]:
            log.warning(
                "Cannot tell whether what %s reads has changed since stage %d ran; if it has, rerun with --stage %d",
                *(unproven[0], stage, stage),
            )
        return None

    def check(self, first: int, last: int) -> None:
        """Refuse to run these stages unless every earlier one that they build on is finished and up to date."""
        needed = set(range(first, last + 1))
        for stage in range(last, -1, -1):
            needed.update(map(int, JOBS[str(stage)].needs if stage in needed else ()))
        for stage in sorted(needed - set(range(first, last + 1))):
            if change := self._change(stage):
                raise InputError(f"{change}; rerun with --stage {stage}")
