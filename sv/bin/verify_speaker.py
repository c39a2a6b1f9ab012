#!/usr/bin/env python3
"""Decide whether a recording is of an enrolled speaker. Exits with 0 to accept, 1 if not and 2 on any error.

Prints `name value` lines: the decision, the calibrated natural-log likelihood ratio, the threshold, the prior that
it amounts to, the recipe system whose score this is, and the reason. The decision is `accept`, `reject` if the evidence
is against, or `uncertain`, whose reason says what would settle it. --p-target and --threshold leave none uncertain.
Each <audio> is a file, - for standard input, or scp:<wav.scp>. Several are answered in turn, each after a line `file`.
The status is then 0 only if all are accepted.

Usage: verify_speaker.py [options] <system-dir> <speaker-store> <name> <audio>...
 e.g.: verify_speaker.py exp/system speakers alice call.wav
See also: enroll_speaker.py, identify_speaker.py
"""

from sv import cli
from sv.daily.decision import DecisionSettings
from sv.daily.speakers import verify
from sv.daily.store import Store
from sv.daily.tools import OutputSettings, answer_each
from sv.system.loading import StoredSystem


def main(
    system_dir: str, store: str, name: str, audio: str, *more: str, settings: DecisionSettings, output: OutputSettings
) -> int:
    system, speakers = StoredSystem(system_dir), Store(store)
    return answer_each([audio, *more], lambda each: [verify(system, speakers, name, each, settings)], settings, output)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
