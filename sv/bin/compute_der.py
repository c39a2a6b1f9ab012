#!/usr/bin/env python3
"""Compute the diarisation error rate (DER) with its three parts, and the Jaccard error rate (JER), in percent.

Prints `name value` lines; `seconds` is the reference speech that was scored. DER is NIST md-eval's, so a collar
extends to both sides. JER is the mean over the reference speakers, and takes no collar. Without --uem all the speech
of both files is scored.

Usage: compute_der.py [options] <reference-rttm> <rttm>
 e.g.: compute_der.py --collar=0.25 data/calls/ref.rttm exp/calls/rttm
See also: diarize_recordings.py
"""

from dataclasses import dataclass

from sv import cli
from sv.errors import InputError, examples
from sv.evaluation.der import DerSettings, diarisation_errors
from sv.io.lists.rttm import read_rttm, read_uem
from sv.settings import setting


@dataclass(frozen=True)
class Options(DerSettings):
    uem: str = setting("", "Score only these regions: lines of <recording> <channel> <start> <end>")


def main(reference_in: str, rttm_in: str, *, options: Options) -> None:
    reference, found = read_rttm(reference_in), read_rttm(rttm_in)
    uem = read_uem(options.uem) if options.uem else None
    known, given = ({turn.recording for turn in turns} for turns in (reference, found))
    if unknown := sorted(given - known - set(uem or ())):
        raise InputError(f"{reference_in} lacks {len(unknown)} recordings of {rttm_in}: {examples(unknown)}")
    if uem is not None and (unscored := sorted(known - set(uem))):
        cli.log.warning("Leaving out %d recordings that %s lacks: %s", len(unscored), options.uem, examples(unscored))
    if silent := sorted(known.intersection(uem or known) - given):
        cli.log.warning("%d recordings have no turns in %s, so are missed: %s", len(silent), rttm_in, examples(silent))
    for name, value in diarisation_errors(reference, found, uem, options).items():
        print(name, f"{value:.2f}")


if __name__ == "__main__":
    cli.run(main)
