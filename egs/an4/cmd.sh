# The default of --cmd. On a cluster: "slurm.py --mem 4G", or Kaldi's queue.pl or slurm.pl.
# shellcheck shell=bash
export train_cmd=run.py
