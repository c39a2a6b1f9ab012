#!/usr/bin/env python3
"""Write scores of the SRE12 core task as NIST took them: each line of the index, a comma, and the score.

<index> has lines of `<model> <test> <NIST's line>`. A trial whose audio was unusable has no score, and is left out
with a warning.

Usage: write_submission.py [options] <index> <scores> <submission-out>
 e.g.: write_submission.py data/core/index exp/scores/core/anti_compound submission.csv
See also: report_sre12.py
"""

from collections.abc import Iterator

from sv import cli
from sv.errors import InputError, examples
from sv.io.lists.scores import read_scores
from sv.io.text import read_lines, write_lines


def submission(index: str, scores: str) -> Iterator[str]:
    trials, values = read_scores(scores)
    rows = zip(trials.model_index.tolist(), trials.test_index.tolist(), values.tolist(), strict=True)
    by_pair = {(trials.models[model], trials.tests[test]): score for model, test, score in rows}
    missing, total = [], 0
    for where, line in read_lines(index):
        if len(fields := line.split(None, 2)) != 3:
            raise InputError(f"{where}: expected <model> <test> <NIST's line>, found '{line[:80]}'")
        total += 1
        if (score := by_pair.get((fields[0], fields[1]))) is None:
            missing.append(fields[2])
        else:
            yield f"{fields[2]},{score:.6f}"
    if len(missing) == total:
        raise InputError(f"{scores} has no score for any trial of {index}")
    if missing:
        cli.log.warning("Leaving out %d of %d trials, which have no score: %s", len(missing), total, examples(missing))


def main(index: str, scores: str, submission_out: str) -> None:
    write_lines(submission_out, submission(index, scores))
    cli.log.info("Wrote %s", submission_out)


if __name__ == "__main__":
    cli.run(main)
