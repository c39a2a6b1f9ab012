#!/usr/bin/env python3
"""Run jobs as a Slurm job array and wait for them. It is called like run.py, and like Kaldi's slurm.pl.

Each job starts in the current directory, which the workers must share, and sources ./path.sh.

Usage: slurm.py [options] [JOB=1:n] <log> <command>...
 e.g.: slurm.py --mem 2G JOB=1:4 exp/log/copy.JOB.log copy_feats.py ark:raw.JOB.ark ark,t:text.JOB.ark
See also: run.py

Options:
  --config FILE     How options become those of sbatch (default conf/slurm.conf, or a built-in one without it)
  --mem SIZE        Memory for each job, such as 2G
  --num-threads N   CPUs for each job
  --time LIMIT      Time limit for each job, such as 4:00:00
  --max-jobs-run N  Jobs at a time (default: no limit)
  --pick WHICH      all, or going by the logs: failed (all but the successful) or incomplete (default all)
The config file may define more. An option with a single hyphen, such as -p long, goes to sbatch as it is.
"""

from sv.launch.launcher import launch
from sv.launch.slurm import run_on_slurm

if __name__ == "__main__":
    launch(run_on_slurm, __doc__)
