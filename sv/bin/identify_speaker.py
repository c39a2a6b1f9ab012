#!/usr/bin/env python3
"""Say which enrolled speaker a recording is of. Exits with 0 if it names one, 1 if not and 2 on any error.

Prints `decision identified` and `speaker <name>`, `decision unknown` or `decision uncertain`; then the threshold, the
best speakers as `candidate <compound LLR> <name>`, and the reason. By default the best is named if verify_speaker.py
accepts them and they stand well above the second. With N speakers, a --p-target above 1 / 2N is lowered to that.
Each <audio> is a file, - for standard input, or scp:<wav.scp>. Several are answered in turn, each after a line `file`.
The status is then 0 only if all are identified.

Usage: identify_speaker.py [options] <system-dir> <speaker-store> <audio>...
 e.g.: identify_speaker.py exp/system speakers call.wav
See also: enroll_speaker.py, verify_speaker.py
"""

from dataclasses import dataclass, replace

from sv import cli
from sv.daily.decision import IdentifySettings
from sv.daily.results import Identification
from sv.daily.speakers import identify
from sv.daily.store import Store
from sv.daily.tools import OutputSettings, answer_each
from sv.recording import Audio
from sv.settings import setting
from sv.system.loading import StoredSystem


@dataclass(frozen=True)
class Options(IdentifySettings):
    top: int = setting(5, "Number of candidates to print", minimum=0)


def main(system_dir: str, store: str, audio: str, *more: str, options: Options, output: OutputSettings) -> int:
    system, speakers = StoredSystem(system_dir), Store(store)

    def answer(recording: Audio) -> list[Identification]:
        return [replace(identify(system, speakers, recording, options), shown=options.top)]

    return answer_each([audio, *more], answer, options, output)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
