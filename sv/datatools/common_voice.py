"""Common Voice's layout: every recording lies in clips/, and the tables beside that folder say who speaks."""

import logging
from collections.abc import Iterator
from pathlib import Path

from sv.errors import InputError, examples
from sv.io.text import read_blocks

log = logging.getLogger(__name__)


def _rows(table: Path) -> Iterator[tuple[str, str, str]]:
    """`file:line`, clip and speaker, if the table has those columns. Quotes in its sentences mean nothing."""
    columns = None
    for first, block in read_blocks(table):
        for number, line in enumerate(block.split("\n"), first):
            cells = [cell.strip(' "') for cell in line.split("\t")]
            if {"path", "client_id"} <= set(names := [cell.lower() for cell in cells]):
                columns = names.index("path"), names.index("client_id")
            elif columns and any(cells):
                if len(cells) <= max(columns) or not all(cells[i] for i in columns) or "/" in cells[columns[1]]:
                    raise InputError(f"{table}:{number}: expected a client_id and a path, found '{line[:200]}'")
                yield f"{table}:{number}", Path(cells[columns[0]]).stem, cells[columns[1]]


def clip_speakers(folder: Path) -> dict[str, str] | None:
    """The speaker of each clip that was not voted invalid, by its stem. None if this is not Common Voice's folder."""
    if folder.absolute().name.lower() != "clips":
        return None
    speakers: dict[str, str] = {}
    for table in sorted(folder.absolute().parent.glob("[!.]*.[tT][sS][vV]")):
        for where, clip, speaker in _rows(table) if table.stem.lower() != "invalidated" else ():
            if speakers.setdefault(clip, speaker) != speaker:
                raise InputError(f"{where}: {clip} is listed under two speakers")
    if not speakers:
        if any(folder.glob("common_voice_*")) or (folder.absolute().parent / "validated.tsv").exists():
            raise InputError(f"{folder} needs a validated.tsv beside it, with tabs between its client_id and its path")
        return None
    clips = {path.stem for path in folder.iterdir()}
    for names, fault in (
        (clips - speakers.keys(), "are invalid or in no table"),
        (speakers.keys() - clips, "are absent"),
    ):
        if names:
            log.warning("%s: leaving out %d clips that %s: %s", folder, len(names), fault, examples(sorted(names)))
    return speakers
