"""The files of a system. A run's `exp` and an exported system have one layout, but the second is sealed by hashes."""

import copy
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.packed import packed_files, read_packed
from sv.io.kaldi.tables import read_vectors
from sv.io.text import read_json, write_json
from sv.system import version1
from sv.system.description import Description
from sv.system.digests import file_hash, value_digest

MANIFEST, RUN_DESCRIPTION = "system.json", "streams.json"
NOISES, COHORT_SCORES, MEASURES = "noises.ark", "cohort_scores.mat", "znorm_measures.mat"
COHORT_MODELS, LOCAL_SEGMENTS = "tnorm", "znorm"  # Tables in the folder of a back end.
LOCAL_VOICES = "voices"  # A table of an adapted part, with a matrix for each stream and for each of the conditions.
ENROLMENT_ROLES = ("background", "znorm")  # A system keeps no other training utterances.
EARLIER_SYSTEMS = "systems"  # Beside `exp/system`, the folder that keeps those that it has replaced.
PROBE = "probe.mat"  # Beside a network: what it gives for a synthetic signal.
CONDITIONS = "conditions"  # Beside a projection: the table of training speech in simulated conditions.
PRETRAINED = "pretrained"  # The name of the system that the package holds.
_DERIVED = COHORT_SCORES, *packed_files(COHORT_SCORES.removesuffix(".mat")), MEASURES, PROBE
_SYSTEM, _RUN = ("sv-system", 3), ("sv-streams", 1)
_MIN_SHARED_BYTES = 1 << 20


def identity(settings: object, hashes: Mapping[str, str]) -> str:
    """What follows from the other files, and so has last bits that vary by processor, stays out."""
    models = {name: value for name, value in hashes.items() if not name.endswith(_DERIVED)}
    return value_digest([settings, models])


def _firsts(hashes: Mapping[str, str]) -> dict[str, str]:
    """For each file, the first in byte order that has its content."""
    first = {hashes[name]: name for name in sorted(hashes, reverse=True)}
    return {name: first[digest] for name, digest in hashes.items()}


class Files:
    """A run's `exp`, where a table is an scp file that points into the archives of several jobs."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._part = folder.absolute(), ""
        self.description = self._read_description()

    def _read_description(self) -> Description:
        return Description.from_json(read_json(self.folder / RUN_DESCRIPTION, *_RUN)["settings"])

    def inside(self, part: str) -> "Files":
        """The same files, named from the folder of one part."""
        files = copy.copy(self)
        files._part = part
        return files

    def full_name(self, name: str) -> str:
        return posixpath.join(self._part, name).removeprefix("/")

    def has(self, name: str) -> bool:
        return self.path(name).exists()

    def path(self, name: str) -> Path:
        return self.folder / self.full_name(name)

    def table(self, name: str) -> str:
        """The rspecifier of a table, such as `supervectors/train`."""
        return f"scp:{self.path(f'{name}.scp')}"

    def is_packed(self, table: str) -> bool:
        """Whether a table of vectors is stored in fewer bits. It then has no rspecifier."""
        return self.has(packed_files(table)[0])

    def vectors(self, table: str, keys: Sequence[str] | None = None) -> tuple[list[str], FloatArray]:
        """The keys of a table, or those given, and their vectors as the rows of a new matrix."""
        if self.is_packed(table):
            archive, steps = map(self.path, packed_files(table))
            return read_packed(archive, steps, keys)
        return read_vectors(self.table(table), keys)

    def matrix(self, name: str, read: Callable[[Path], FloatArray] = read_matrix) -> FloatArray:
        """What `read` gives for a file. If it is packed, it is a table of its rows."""
        table = name.removesuffix(".mat")
        return self.vectors(table)[1] if self.is_packed(table) else read(self.path(name))


class SealedFiles(Files):
    """An exported system. Files are checked as they are asked for, so a verification need not read the background.

    Attributes:
        id: A digest of the whole system.
        bindings: For `store` and `index`, a digest of only what the vectors in one depend on.
    """

    def __init__(self, folder: Path) -> None:
        is_shipped = folder == Path(PRETRAINED) and not folder.is_dir()
        super().__init__(Path(__file__).parent.parent / PRETRAINED if is_shipped else folder)

    def _read_description(self) -> Description:
        if not (self.folder / MANIFEST).is_file():
            raise InputError(
                f"{self.folder} is not a system: it has no {MANIFEST}; stage 8 of a recipe writes exp/system, "
                f"and `{PRETRAINED}` is the ready-made one unless a folder here has that name"
            )
        document = read_json(self.folder / MANIFEST, *_SYSTEM)
        self.id: str = document.get("id", "")
        settings, self._hashes = document.get("settings", {}), document.get("files", {})
        if not isinstance(self._hashes, dict) or self.id != identity(settings, self._hashes):
            raise self._damaged(MANIFEST, "has been changed")
        shared, firsts = document.get("shared", []), _firsts(self._hashes)
        if not isinstance(shared, list):
            raise self._damaged(MANIFEST, "has been changed")
        self._stored_as = {name: firsts[name] if name in shared else name for name in self._hashes}
        for name in self._stored_as.values():
            if not (self.folder / name).is_file():
                raise self._damaged(name, "is missing")
        self._checked = set[str]()
        if document["version"] == 1:
            settings, self._stored_as = version1.upgrade(self.id, settings, self._hashes)
        self.bindings: dict[str, str] = settings["bindings"]
        return Description.from_json(settings["system"])

    def _damaged(self, name: str, fault: str) -> InputError:
        return InputError(f"the system {self.folder} is damaged: {name} {fault}; copy or export it again")

    @property
    def names(self) -> Iterable[str]:
        return self._stored_as.keys()

    def has(self, name: str) -> bool:
        return self.full_name(name) in self._stored_as

    def path(self, name: str) -> Path:
        if (stored := self._stored_as.get(self.full_name(name))) is None:
            raise self._damaged(self.full_name(name), "is missing")
        if stored not in self._checked and file_hash(self.folder / stored) != self._hashes[stored]:
            raise self._damaged(stored, "has been changed")
        self._checked.add(stored)
        return self.folder / stored

    def table(self, name: str) -> str:
        return f"ark:{self.path(f'{name}.ark')}"


def open_files(folder: Path) -> Files:
    """Those of an exported system, or of a run's `exp`."""
    is_run = (folder / RUN_DESCRIPTION).exists() and not (folder / MANIFEST).exists()
    return Files(folder) if is_run else SealedFiles(folder)


def describe_run(exp: Path, description: Description) -> None:
    write_json(exp / RUN_DESCRIPTION, *_RUN, {"settings": description.as_json()})


def seal(folder: Path, description: Description, bindings: Mapping[str, str]) -> None:
    """Write the manifest that makes a folder a system. Of large files with equal content, only the first is kept."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    hashes = {path.relative_to(folder).as_posix(): file_hash(path) for path in files}
    repeats = [name for name, first in _firsts(hashes).items() if name != first]
    shared = [name for name in repeats if (folder / name).stat().st_size >= _MIN_SHARED_BYTES]
    for name in shared:
        (folder / name).unlink()
    settings = {"system": description.as_json(), "bindings": bindings}
    content = {"id": identity(settings, hashes), "settings": settings, "files": hashes, "shared": shared}
    write_json(folder / MANIFEST, *_SYSTEM, content)
