#!/usr/bin/env python3
"""Say who speaks when in each recording, as RTTM on standard output.

Each <audio> is a file, - for standard input, or scp:<wav.scp>. A recording's id is its file's stem or its key, and
it is taken whole. Its voices are speaker1, speaker2 and so on. With --speakers, those whom identify_speaker.py would
identify get their names. Unusable recordings are named and counted.

Usage: diarize_recordings.py [options] <system-dir> <audio>...
 e.g.: diarize_recordings.py --speakers=speakers --html=call.html pretrained call.wav > call.rttm
See also: compute_der.py, identify_speaker.py, steps/diarize.sh
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sv import cli
from sv.daily.diarisation import DiarizeSettings, diarize
from sv.daily.store import Store
from sv.daily.tools import OutputSettings, audio_arguments, is_scp
from sv.diarisation.page import time_line
from sv.errors import InputError, UnusableError, nonempty
from sv.io.audio.lengths import MAX_SYSTEM_HOURS, limited_to, reduced_to
from sv.io.jobs import JobSettings
from sv.io.lists.rttm import as_word
from sv.io.overwrite import TimeLineOut
from sv.io.text import read_entries, read_table, write_lines
from sv.progress import Skips, SkipSettings, progress
from sv.recording import Recording
from sv.settings import setting
from sv.system.loading import StoredSystem


@dataclass(frozen=True)
class Options(DiarizeSettings, JobSettings, SkipSettings, OutputSettings):
    speakers: str = setting("", "A speaker store, whose names the voices get")
    reco2num_spk: str = setting("", "Lines of <recording> <number of speakers>, for those where it is known")
    html: TimeLineOut = setting("", "Also write a page with the turns of the one recording on a time line")


def recordings(words: Sequence[str], options: Options) -> dict[str, Callable[[], Recording]]:
    found: dict[str, Callable[[], Recording]] = {}

    def add(key: str, read: Callable[[], Recording]) -> None:
        if found.setdefault(key, read) is not read:
            raise InputError(f"two recordings have the id {key}; list them under other keys, and give scp:<wav.scp>")

    for word, audio in zip(words, audio_arguments(words), strict=True):
        if is_scp(word):
            for _, key, value in nonempty(read_entries(word.removeprefix("scp:")), word):
                add(key, partial(Recording.from_wav_scp, value, options.channel))
        else:
            add("stdin" if word == "-" else as_word(Path(word).stem), partial(Recording.read, audio, options))
    return found


def main(system_dir: str, audio: str, *more: str, options: Options) -> None:
    system, store = StoredSystem(system_dir), Store(options.speakers) if options.speakers else None
    readers, counts = recordings([audio, *more], options), {}
    for key, count in (read_table(options.reco2num_spk, 2) if options.reco2num_spk else {}).items():
        if not count.isdecimal():
            raise InputError(f"{options.reco2num_spk}: {key} needs a number of speakers, not '{count[:80]}'")
        counts[key] = replace(options, num_speakers=int(count))
    if options.html and len(readers) > 1:
        raise InputError(f"--html shows one recording, but {len(readers)} are given")
    keys, skips = options.share(list(readers)), Skips(options)
    for key in progress(keys, "recordings", len(keys)) if len(readers) > 1 else keys:
        try:
            with limited_to(MAX_SYSTEM_HOURS), reduced_to(system.band):
                turns = diarize(system, readers[key](), counts.get(key, options), store)
        except UnusableError as error:
            if len(readers) == 1:
                raise
            skips.add(key, error)
            continue
        if not turns:
            cli.log.warning("%s has no speech", key)
        for turn in (turn._replace(recording=key) for turn in turns):
            print(json.dumps(turn._asdict()) if options.json else turn.line())
        if options.html:
            write_lines(options.html, [time_line(key, turns)])
    if len(readers) > 1:
        skips.close(len(keys) - len(skips.reasons))


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
