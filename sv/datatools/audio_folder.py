"""A data directory for a folder of `<speaker>/.../<audio>`."""

import logging
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sv.datatools.common_voice import clip_speakers
from sv.datatools.validate import speaker_disorder
from sv.errors import InputError, examples
from sv.io.audio import DecodeSettings, wav_scp_value
from sv.io.lists.datadir import DataDir, Table

log = logging.getLogger(__name__)

AUDIO_SUFFIX = re.compile(
    r"\.(3g[2ap]|3gpp|aac|e?ac3|aif[cf]?|amr|ape|asf|au|avi|awb|bwf|caf|flac|flv|m2?ts|m4[abrv]|mk[av]|mov|mp[234ag]"
    r"|mpeg|mpga|og[agv]|opus|rf64|snd|sph|spx|ts|vob|w64|wave?|web[am]|wm[av]|wv)",
    re.IGNORECASE,
)


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Follows links, unless they lead back up, and passes over hidden names and `lost+found`."""
    real = folder.resolve()
    for path in sorted(folder.iterdir()) if real not in above else []:
        if not path.name.startswith(".") and path.name != "lost+found":
            yield from files_under(path, (*above, real)) if path.is_dir() else [path]


def path_ids(relative: Path) -> tuple[str, str, str]:
    """Speaker, session and utterance. A name that starts with the ids of its folders does not repeat them."""
    names = [re.sub(r"\s", "_", name) for name in relative.with_suffix("").parts]
    ids = names[:1]
    for name in names[1:]:
        ids.append(name if name.startswith(f"{ids[-1]}-") else f"{ids[-1]}-{name}")
    return ids[0], ids[-2 if len(ids) > 2 else -1], ids[-1]


def check_order(utt2spk: Table, names: Table) -> None:
    """`names` has what the user calls each speaker."""
    if pair := speaker_disorder(utt2spk):
        first, second = (names[utt2spk[utt]] for utt in pair)
        raise InputError(f"Kaldi's sort order cannot keep '{first}' and '{second}' apart; rename one of them")


def wav_value(path: Path, settings: DecodeSettings, channel: int | None = None) -> str:
    """A `channel` that is given wins over the settings'."""
    if channel is None and settings.channel >= 0:
        channel = settings.channel
    return wav_scp_value(path, channel, rate=settings.sample_frequency or None, track=settings.track)


def from_folder(folder: Path, settings: DecodeSettings) -> DataDir:
    """Each folder below a speaker's is a session, and so is each file that lies directly in the speaker's."""
    paths: dict[str, Path] = {}
    homes: dict[str, str] = {}
    utt2spk: Table = {}
    sessions: Table = {}
    others = []
    speakers_in = cache(clip_speakers)
    for path in files_under(folder):
        relative = path.relative_to(folder)
        if not AUDIO_SUFFIX.fullmatch(path.suffix):
            others.append(relative)
            continue
        if speakers := speakers_in(path.parent):
            if path.stem not in speakers:
                continue
            relative = Path(speakers[path.stem], path.name)
        if len(relative.parts) == 1:
            raise InputError(f"{path} is in no speaker's folder; the layout is {folder}/<speaker>/.../<audio>")
        speaker, session, utt = path_ids(relative)
        if homes.setdefault(speaker, relative.parts[0]) != relative.parts[0]:
            raise InputError(f"'{homes[speaker]}' and '{relative.parts[0]}' would both be {speaker}; rename one")
        if paths.setdefault(utt, path) != path:
            raise InputError(f"{paths[utt]} and {path} would both be {utt}; rename or remove one")
        utt2spk[utt], sessions[utt] = speaker, session
    if others:
        log.info("Passed over %d files that are not named as audio: %s", len(others), examples(others))
    if not paths:
        raise InputError(f"found no audio files in {folder}")
    check_order(utt2spk, homes)
    data = DataDir({"utt2spk": utt2spk, "wav.scp": {utt: wav_value(path, settings) for utt, path in paths.items()}})
    if sessions != data.sessions:
        data.tables["utt2session"] = sessions
    return data
