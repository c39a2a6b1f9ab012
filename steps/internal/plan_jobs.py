#!/usr/bin/env python3
"""Print how many seconds of work a large task of stages 5 to 7 is, and how many gigabytes each of its jobs needs.

Both are rough, and the second errs on the high side.

Usage: plan_jobs.py [options] <task> <argument>...
 e.g.: plan_jobs.py projection <utt2spk> <vectors-scp>
       plan_jobs.py fit <exp> [<stream>]
       plan_jobs.py kernel <exp> <stream> <set-dir>
       plan_jobs.py enrol <exp> <stream> <set-dir>
       plan_jobs.py score <exp> <data-dir>
"""

import math
from pathlib import Path

from sv import cli
from sv.system import costs
from sv.system.selection import PartSettings
from sv.system.system import open_models


def main(task: str, first: str, *others: str, part: PartSettings) -> None:
    if task == "projection":
        cost = costs.of_projection(first, others[0])
    elif task == "fit":
        streams = [part.stream(first, others[0])] if others else open_models(first).part(part.gender).fitted
        cost = max(map(costs.of_fitting, streams), key=lambda cost: cost.memory, default=costs.Cost(0, 0))
    elif task == "score":
        cost = costs.of_scoring(open_models(first), Path(others[0]))
    else:
        of_task = {"kernel": costs.of_kernel, "enrol": costs.of_enrolment}[task]
        cost = of_task(part.stream(first, others[0]), Path(others[1]))
    print(math.ceil(cost.seconds), math.ceil(cost.memory / 2**30 + costs.BASE_GIGABYTES))


if __name__ == "__main__":
    cli.run(main, echo=False)
