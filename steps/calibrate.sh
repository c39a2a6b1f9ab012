#!/usr/bin/env bash
# Fit calibration and fusion weights on trials among the background speakers, into <part-dir>/calibration. Each fold
# of speakers is scored by a NAP, SVM negatives and cohorts that are trained without it.
#
# Usage: steps/calibrate.sh [options] <part-dir>
#  e.g.: steps/calibrate.sh --rank 40 exp

num_folds=4  # Folds of the background speakers; 0 fits nothing
rank=40  # Rank of NAP
c=1.0  # Cost of a margin error
norm=tz  # Score normalisation: z, t, tz or zt
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
part=$1 dir=$1/calibration

rm -rf "$dir"
((num_folds > 0)) || exit 0
nj=$((nj < num_folds ? nj : num_folds))

launch JOB=1:"$nj" "$dir/log/folds.JOB.log" \
  steps/internal/score_folds.py --job="JOB/$nj" --num-folds="$num_folds" --rank="$rank" --shrink --c="$c" \
  --method="$norm" "$part"
launch "$dir/log/fit.log" \
  steps/internal/fit_calibrations.py "$part"
show_warnings "$dir/log/fit.log"

log "fitted the weights in $dir"
