#!/usr/bin/env bash
# Score the folds in <calibration-dir>/fold<n> with every stream, and fit the calibration and fusion weights on them.
#
# Usage: steps/calibrate.sh [options] <exp> <calibration-dir>
#  e.g.: steps/calibrate.sh exp exp/calibration

gender=all  # Whose models to use, if they are gender-dependent
. "$(dirname "$0")/../utils/step.sh"
exp=$1 dir=$2

rm -rf "$dir"/*.json "$dir/scores"
folds=("$dir"/fold*/trials)
[[ -f ${folds[0]} ]] || exit 0
mkdir -p "$dir/scores"

nj=$((nj < ${#folds[@]} ? nj : ${#folds[@]}))
(($(wc -l < "$exp/${gender#all}/sets/train/utt2spk") >= 1000)) || nj=1  # Small folds take no time.
launch_threaded "$dir/log/score.JOB.log" score_folds.py --job="JOB/$nj" --gender="$gender" "$exp" "$dir" "$dir/scores"

nj=${#folds[@]}
firsts=("$dir"/scores/*.1)
[[ -f ${firsts[0]} ]] || exit 0  # No stream is fitted.
for first in "${firsts[@]}"; do merge_jobs "${first%.1}.JOB" "${first%.1}"; done
rm "$dir"/scores/*.[0-9]*
merge_jobs "$dir/foldJOB/trials" "$dir/scores/trials"

launch "$dir/log/fit.log" train_calibrations.py "$exp" "$dir/scores" "$dir"
show_warnings "$dir/log/fit.log"

log "fitted the weights in $dir"
