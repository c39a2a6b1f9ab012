#!/usr/bin/env python3
"""Print what the steps need to know of a system's scores, one to a line.

  streams        each fitted stream: the names of its classical scores and of any anti-model scores
  calibrations   each calibration: its name, then those of the scores that it takes
  main           the name of the main score
  calibrated     the scores that are log likelihood ratios

Usage: list_scores.py <system-dir or exp> <what>
"""

from sv import cli
from sv.system.part import calibration_inputs
from sv.system.system import open_models


def main(system_dir: str, what: str) -> None:
    system = open_models(system_dir)
    lines = {
        "main": [[system.scores]],
        "streams": [stream.kinds for stream in next(iter(system.parts.values())).fitted],
        "calibrations": [[name, *inputs] for name, inputs in calibration_inputs(system.description.streams).items()],
        "calibrated": [[name] for name, output in sorted(system.outputs.items()) if output.calibration],
    }
    for words in lines[what]:
        print(*words)


if __name__ == "__main__":
    cli.run(main, echo=False)
