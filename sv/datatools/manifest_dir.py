"""A data directory for another toolkit's manifest."""

import math
import os
import re
from collections import Counter
from pathlib import Path

from sv.datatools.audio_folder import check_order, path_ids, wav_value
from sv.datatools.repair import standardised
from sv.errors import InputError
from sv.io.audio import DecodeSettings
from sv.io.lists.datadir import DataDir, Table
from sv.io.lists.manifests import Entry, read_manifest


def _word(name: str) -> str:
    return re.sub(r"[\s\x00-\x1f]", "_", name)


def _names(entry: Entry, root: Path) -> tuple[str, str]:
    """The utterance's name by its file, and any session. In a folder of its speaker, both are as `from_folder`'s."""
    parts = entry.file.parts
    if entry.speaker in parts[:-1]:
        _, session, name = path_ids(Path(*parts[len(parts) - 2 - parts[-2::-1].index(entry.speaker) :]))
        return name, session
    return path_ids(entry.file.relative_to(root))[2], ""


def from_manifest(manifest: Path, settings: DecodeSettings) -> DataDir:
    """Ids are the manifest's own, or else made from the paths. Each starts with its speaker, as Kaldi wants."""
    if not (entries := list(read_manifest(manifest))):
        raise InputError(f"{manifest} lists no utterances")
    root = Path(os.path.commonpath([entry.file.parent for entry in entries]))
    uses, ids = Counter(entry.file for entry in entries), Counter(entry.id for entry in entries)
    is_cut = any(entry.start or entry.end < math.inf for entry in entries)
    tables: dict[str, Table] = {name: {} for name in ("utt2spk", "wav.scp", "segments", "utt2session", "spk2gender")}
    meanings: dict[tuple[str, str], tuple[object, str]] = {}

    def claim(kind: str, key: str, meaning: object) -> None:
        earlier, where = meanings.setdefault((kind, key), (meaning, entry.where))
        if earlier != meaning:
            raise InputError(f"{entry.where}: the {kind} {key[:200]} is not the same as in {where}; correct one")

    for entry in entries:
        speaker, (name, session) = _word(entry.speaker), _names(entry, root)
        is_unique = ids[entry.id] == 1 if entry.id else uses[entry.file] == 1
        end = "end" if entry.end == math.inf else f"{entry.end * 1000:08.0f}"
        name = (_word(entry.id) or name) + ("" if is_unique else f"-{entry.start * 1000:08.0f}-{end}")
        utt = name if name.startswith(f"{speaker}-") else f"{speaker}-{name}"
        side = "" if entry.channel is None else f"-{entry.channel}"
        recording = path_ids(entry.file.relative_to(root))[2] + side if is_cut else utt
        claim("speaker", speaker, entry.speaker)
        claim("utterance", utt, entry[1:])
        claim("recording", recording, (entry.file, entry.channel))
        claim("speaker of", f"{entry.file}{side} from {entry.start:.3f} s to {entry.end:.3f} s", speaker)
        if entry.gender:
            claim("gender of", speaker, entry.gender)
            tables["spk2gender"][speaker] = entry.gender
        if recording not in tables["wav.scp"]:
            tables["wav.scp"][recording] = wav_value(entry.file, settings, entry.channel)
        tables["utt2spk"][utt], tables["utt2session"][utt] = speaker, session or recording
        tables["segments"][utt] = f"{recording} {entry.start:.6f} {-1 if end == 'end' else f'{entry.end:.6f}'}"
    check_order(tables["utt2spk"], {speaker: speaker for speaker in tables["utt2spk"].values()})
    sessions = tables.pop("utt2session")
    if not is_cut:
        del tables["segments"]
    if tables["spk2gender"].keys() != set(tables["utt2spk"].values()):
        del tables["spk2gender"]
    data = standardised(DataDir(tables))
    if sessions != data.sessions:
        data.tables["utt2session"] = sessions
    return data
