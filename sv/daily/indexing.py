"""Making an index, and bringing one up to date with the recordings."""

import logging
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from sv.daily.index import MANIFEST, Entry, IndexWriter, open_index_writer, search_vector
from sv.daily.sources import Source, SourceReader, find_sources
from sv.daily.stamps import files_stamp, opaque_command, real_files, side, source_stamp
from sv.errors import InputError, UnusableError, examples
from sv.io.folders import FolderExistsError
from sv.io.streams import Name, split_offset
from sv.progress import Skips, SkipSettings, progress
from sv.recording import AudioSettings
from sv.system.system import System

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_COMMITS = 5.0


def _place(source: Source) -> str:
    return source.file and os.path.realpath(source.file)


def _entries(sources: Iterable[Source], known: Mapping[str, Entry], settings: AudioSettings) -> list[Entry]:
    """An entry for each source. A file that is indexed under another spelling of its path keeps that one."""
    spellings = {entry.place or _place(entry.source): entry.source for entry in known.values() if entry.source.file}
    entries: dict[str, Entry] = {}
    for source in sources:
        place, stamp = "\0".join(real_files(source)), source_stamp(source)
        old = spellings.get(place) if source.file else None
        if old and old != source and side(old) == side(source) and _place(old) == place:
            source = old
        if source.key in entries:
            raise InputError(f"the key {source.key} is taken by another recording; name {source.file} by its full path")
        entries[source.key] = Entry(source, place, stamp and f"{stamp} {settings.min_speech:g}")
    return list(entries.values())


def _check_same_recording(old: Entry, new: Entry) -> None:
    """A key may follow a recording that has changed or moved, but it must not push out another that still exists."""
    if (old.source, old.place) == (new.source, new.place):
        return
    old_files = old.place.split("\0") if old.place else real_files(old.source)
    if old_files and not files_stamp(old_files):
        return
    before, now = ((side(source), opaque_command(source)) for source in (old.source, new.source))
    is_other_entry = old.stamp == new.stamp and split_offset(old.source.wav)[1] != split_offset(new.source.wav)[1]
    if ("\0".join(old_files), before) != (new.place, now) or is_other_entry:
        raise InputError(
            f"the key {new.source.key} is in the index for another recording or channel, "
            f"from {old_files[-1] if before == now else old.source.wav or old.source.file}; "
            "name the new one differently, or give --prune to keep only what is named now"
        )


def _has_changed(old: Entry, new: Entry) -> bool:
    """Whether a failure to read a recording can be put down to the recording itself."""
    return bool(old.stamp and new.stamp and old != new and not opaque_command(new.source))


def _index(system: System, writer: IndexWriter, entries: list[Entry], settings: AudioSettings, skips: Skips) -> None:
    reader, due = SourceReader(), 0.0
    for entry in progress(entries, "recordings", len(entries)):
        key, audio = entry.source.key, None
        try:
            audio = reader.read(entry.source)
            writer.add(entry, search_vector(system, system.hear(audio, settings.min_speech)))
        except MemoryError:
            skips.add(key, "out of memory; split it, or allow more")
            if key in writer.entries:
                log.warning("%s stays in the index as it was", key)
        except UnusableError as error:
            skips.add(key, error)
            if key in writer.entries and (audio or _has_changed(writer.entries[key], entry)):
                log.warning("%s is dropped from the index", key)
                writer.drop(key)
            elif key in writer.entries:  # Its disk or its command may be back tomorrow.
                log.warning("%s stays in the index as it was", key)
        if writer.entries and time.monotonic() > due:
            writer.commit()
            due = time.monotonic() + _SECONDS_BETWEEN_COMMITS


def _update(
    system: System, folder: Path, sources: list[Source], settings: AudioSettings, prune: bool
) -> dict[str, str]:
    skips = Skips(SkipSettings(max_skipped=100))
    with open_index_writer(system, folder) as writer:
        known = dict(writer.entries)
        named = {entry.source.key: entry for entry in _entries(sources, known, settings)}
        wanted = [entry for key, entry in named.items() if not entry.stamp or known.get(key) != entry]
        changed = [entry for entry in wanted if entry.source.key in known]
        for entry in () if prune else changed:
            _check_same_recording(known[entry.source.key], entry)
        if known:
            counts = len(wanted) - len(changed), len(changed), len(named) - len(wanted)
            log.info("%d recordings are new, %d may have changed, and %d are indexed already", *counts)
        _index(system, writer, wanted, settings, skips)
        if len(skips.reasons) == len(named) and (prune or not known):
            raise InputError("found no usable recording to index")
        others = [key for key in known if key not in named]
        for key in others if prune else ():
            writer.drop(key)
    if others:
        fate = "Dropped" if prune else "Kept"
        log.info("%s %d recordings that were not named this time: %s", fate, len(others), examples(others))
    skips.close(len(wanted) - len(skips.reasons))
    return skips.reasons


def build_index(
    system: System,
    folder: Name,
    audio: Name | Iterable[Name],
    settings: AudioSettings = AudioSettings(),
    *,
    prune: bool = False,
) -> dict[str, str]:
    """Index files, folders and `scp:<wav.scp>`, into a new folder or an index. Returns what was unusable, and why.

    Recordings that the index holds are decoded again only if they may have changed. With `prune`, those that are not
    named now are dropped.
    """
    sources = find_sources([audio] if isinstance(audio, str | Path) else audio, settings)
    try:
        return _update(system, Path(folder), sources, settings, prune)
    except FolderExistsError:
        if not Path(folder, MANIFEST).exists():
            raise
    # Another first run created the index while this one read its first recording. Now they take turns.
    return _update(system, Path(folder), sources, settings, prune)
