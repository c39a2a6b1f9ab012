#!/usr/bin/env python3
"""List the utterances of a data directory that seem to have the wrong speaker, and the people who have two ids.

Prints the worst first, with tabs between the doubt, `utterance` or `speaker`, its id, its label, and the speaker whom
it sounds like, if there is one. Nothing is changed.

Usage: check_labels.py [options] <system-dir> <data-dir>
 e.g.: check_labels.py pretrained data/train
See also: cluster_recordings.py
"""

import logging

from sv import cli
from sv.daily.grouping import LabelSettings, check_labels
from sv.daily.tools import OutputSettings
from sv.system.loading import StoredSystem
from sv.threads import ThreadSettings

log = logging.getLogger("sv")


def main(system: str, data: str, *, settings: LabelSettings, threads: ThreadSettings, output: OutputSettings) -> None:
    suspects = check_labels(StoredSystem(system), data, settings, num_threads=threads.num_threads)
    for suspect in suspects:
        print(suspect.serialise(output.json))
    log.info("%d labels are in doubt", len(suspects))


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
