#!/usr/bin/env python3
"""Fit a system to your own audio, and write the result as a new system. Stores and indexes work with both.

A folder of recordings by many different people renews the cohorts that scores are normalised against, and adapts
any PLDA model. A data directory, whose utt2spk says who speaks, renews the calibration too.

Usage: adapt_system.py [options] <system-dir> <audio-folder or data-dir> <new-system-dir>
 e.g.: adapt_system.py exp/system calls/ adapted
See also: make_data_dir.py, verify_speaker.py
"""

from sv import cli
from sv.daily.adaptation import AdaptSettings, adapt
from sv.daily.tools import OutputSettings
from sv.system.loading import StoredSystem


def main(system: str, audio: str, new_system: str, *, settings: AdaptSettings, output: OutputSettings) -> None:
    adapted = adapt(StoredSystem(system), audio, new_system, settings)
    output.confirm(system=new_system, id=adapted.id)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
