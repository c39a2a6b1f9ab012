"""Making an index, and bringing one up to date with the recordings."""

import logging
import os
import time
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from sv.daily.catalogue import MANIFEST, Entry, identity
from sv.daily.index import IndexedVoice, IndexWriter, indexed_voices, open_index_writer
from sv.daily.sources import Source, find_sources, map_sources
from sv.daily.stamps import files_stamp, opaque_command, real_files, side, source_stamp
from sv.errors import InputError, UnusableError, examples
from sv.io.folders import FolderExistsError
from sv.io.streams import Name, split_offset
from sv.progress import Skips, SkipSettings
from sv.recording import AudioSettings, Recording
from sv.system.system import System

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_COMMITS = 5.0


def _entries(system: System, sources: Iterable[Source], writer: IndexWriter, settings: AudioSettings) -> list[Entry]:
    """An entry for each source. A file that is indexed under another spelling of its path keeps that one."""
    entries: dict[str, Entry] = {}
    for source in sources:
        place, stamp = "\0".join(real_files(source)), source_stamp(source)
        for old in (entry.source for entry in writer.catalogue.entries_at(place)) if source.file else ():
            if old.file and side(old) == side(source) and os.path.realpath(old.file) == place:
                source = old
        if source.key in entries:
            raise InputError(f"the key {source.key} is taken by another recording; name {source.file} by its full path")
        stamp = stamp and f"{stamp} {settings.min_speech:g}"
        entries[source.key] = Entry(source, place, stamp, system.binding("store"))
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
    return bool(old.stamp and new.stamp and old._replace(models=new.models) != new and not opaque_command(new.source))


def _index(
    system: System, writer: IndexWriter, entries: list[Entry], settings: AudioSettings, skips: Skips, num_threads: int
) -> None:
    def voices_of(recording: Recording) -> list[IndexedVoice]:
        return indexed_voices(system, system.hear(recording, settings.min_speech), settings.min_speech)

    jobs, due = map_sources(voices_of, [entry.source for entry in entries], num_threads), 0.0
    for entry, (was_read, voices) in zip(entries, jobs, strict=True):
        key = entry.source.key
        try:
            writer.put(entry, voices())
        except (MemoryError, UnusableError) as error:
            is_unusable, old = isinstance(error, UnusableError), writer.catalogue.entry(entry.source)
            skips.add(key, error if is_unusable else "out of memory; split it, or allow more")
            if old and is_unusable and (was_read or _has_changed(old, entry)):
                log.warning("%s is dropped from the index", key)
                writer.put(old, [])
            elif old:  # Its disk or its command may be back tomorrow.
                log.warning("%s stays in the index as it was", key)
        if time.monotonic() > due and writer.commit():
            due = time.monotonic() + _SECONDS_BETWEEN_COMMITS


def _not_named(writer: IndexWriter, named: list[Entry], channel: int) -> Iterator[Entry]:
    """A command that chooses a channel leaves alone the other channels of the recordings that it names."""
    name = identity if channel < 0 else attrgetter("key")
    names = {name(entry.source) for entry in named}
    return (entry for entry in writer.catalogue.entries() if name(entry.source) not in names)


def _update(
    system: System, folder: Path, sources: list[Source], settings: AudioSettings, prune: bool, num_threads: int
) -> dict[str, str]:
    skips = Skips(SkipSettings(max_skipped=100))
    with open_index_writer(system, folder) as writer:
        is_new, named = writer.is_new, _entries(system, sources, writer, settings)
        known = {entry: writer.catalogue.entry(entry.source) for entry in named}
        wanted = [entry for entry in named if not entry.stamp or known[entry] != entry]
        changed = [(old, entry) for entry in wanted if (old := known[entry])]
        for old, entry in () if prune else changed:
            _check_same_recording(old, entry)
        if not is_new:
            counts = len(wanted) - len(changed), len(changed), len(named) - len(wanted)
            log.info("%d recordings are new, %d may have changed, and %d are indexed already", *counts)
        _index(system, writer, wanted, settings, skips, num_threads)
        if len(skips.reasons) == len(named) and (prune or is_new):
            raise InputError("found no usable recording to index")
        others = _not_named(writer, named, settings.channel)
        if prune and (dropped := list(others)):
            for entry in dropped:
                writer.put(entry, [])
            names = examples(entry.source.key for entry in dropped)
            log.info("Dropped %d recordings that were not named this time: %s", len(dropped), names)
        elif names := examples(entry.source.key for entry in others):
            log.info("Kept the recordings that were not named this time: %s", names)
    skips.close(len(wanted) - len(skips.reasons))
    return skips.reasons


def build_index(
    system: System,
    folder: Name,
    audio: Name | Iterable[Name],
    settings: AudioSettings = AudioSettings(),
    *,
    prune: bool = False,
    num_threads: int = 1,
) -> dict[str, str]:
    """Index files, folders and `scp:<wav.scp>`, into a new folder or an index. Returns what was unusable, and why.

    Recordings that the index holds are decoded again only if they may have changed. With `prune`, those that are not
    named now are dropped. `num_threads` recordings are analysed at once.
    """
    sources = find_sources([audio] if isinstance(audio, str | Path) else audio, settings)
    try:
        return _update(system, Path(folder), sources, settings, prune, num_threads)
    except FolderExistsError:
        if not Path(folder, MANIFEST).exists():
            raise
    # Another first run created the index while this one read its first recording. Now they take turns.
    return _update(system, Path(folder), sources, settings, prune, num_threads)
