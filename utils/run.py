#!/usr/bin/env python3
"""Run jobs on this machine, each with its own log. It is called like Kaldi's run.pl.

JOB is replaced by the job's number everywhere in the log's name and the command. The command runs under bash, and
a failure anywhere in a pipeline fails the job. A word with white space in it is literal text; any other is shell.

Usage: run.py [options] [JOB=1:n] <log> <command>...
 e.g.: run.py JOB=1:4 exp/log/show.JOB.log copy_feats.py ark:raw.JOB.ark ark,t:- '|' wc -l
See also: slurm.py

Options:
  --max-jobs-run N  Jobs at a time (default: the number of CPUs)
  --pick WHICH      all, or going by the logs: failed (all but the successful) or incomplete (default all)
Other options, such as --mem and --num-threads, are accepted and have no effect.
"""

from sv.launch.launcher import launch
from sv.launch.local import run_locally

if __name__ == "__main__":
    launch(run_locally, __doc__)
