#!/usr/bin/env python3
"""How often an enrolment refuses a speaker's own recordings, and how often it refuses another person's.

Each speaker gives up to four recordings, spread over their sessions. The other person is the next speaker of the
same corpus, of either gender.

Usage: enrolment.py <system-dir> <corpora-dir>
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

from sv import cli, daily
from sv.daily.enrolling import check_one_voice
from sv.daily.store import StoredRecording

CORPORA = {"dev-clean": "LibriSpeech/dev-clean", "speechocean": "speechocean762/audio", "AN4": "an4/wav/an4_clstk"}
SPEAKERS = 40


def recordings(system, part, folder):
    files, found = sorted(path for path in folder.rglob("*") if path.suffix in (".flac", ".opus", ".wav")), []
    for file in files[:: max(1, len(files) // 4)][:4]:
        with suppress(daily.InputError):
            heard = system.listen(file)
            vectors = part.vectors(system.for_enrolment(heard))
            found.append((str(file), StoredRecording(system.speech_seconds(heard), vectors, file=str(file))))
    return found


def is_refused(part, earlier, added):
    try:
        check_one_voice(part, dict(earlier), dict(added))
    except daily.InputError:
        return True
    return False


def main(system_dir: str, corpora: str) -> None:
    system = daily.System(system_dir)
    part = system.parts["all"]
    print("| Refused | Own, enrolled together | Own, added to one | Another's, added to three | Three people |")
    print("|---" * 5 + "|")
    for name, path in CORPORA.items():
        speakers = [recordings(system, part, folder) for folder in sorted(Path(corpora, path).iterdir())[-SPEAKERS:]]
        speakers = [own for own in speakers if len(own) > 2]
        trios = list(zip(speakers, speakers[1:], speakers[2:], strict=False))
        columns = [
            [is_refused(part, [], own) for own in speakers],
            [is_refused(part, own[:1], own[-1:]) for own in speakers],
            [is_refused(part, own[:3], other[:1]) for own, other, _ in trios],
            [is_refused(part, [], [own[0] for own in trio]) for trio in trios],
        ]
        print("|", name, *(f"| {np.sum(column)} of {len(column)}" for column in columns), "|", flush=True)


if __name__ == "__main__":
    cli.run(main, echo=False)
