#!/usr/bin/env bash
# Score the folds of steps/make_folds.sh with every stream, and fit the calibration and fusion weights on them.
#
# Usage: steps/calibrate.sh [options] <exp> <calibration-dir>
#  e.g.: steps/calibrate.sh exp exp/calibration

gender=all  # Whose models to use, if they are gender-dependent
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
exp=$1 dir=$2

rm -rf "$dir"/*.json "$dir/scores"
folds=("$dir"/fold*/trials)
streams=$(steps/internal/list_scores.py "$exp" streams)
[[ -f ${folds[0]} && -n $streams ]] || exit 0
nj=${#folds[@]}
mkdir -p "$dir/scores"
merge_jobs "$dir/foldJOB/trials" "$dir/scores/trials"

while read -r -u 3 stream anti; do
  launch --max-jobs-run "$requested_nj" JOB=1:"$nj" "$dir/log/$stream.JOB.log" \
    score_fold.py --gender="$gender" "$exp" "$stream" "$dir"/foldJOB/{held_out,utt2spk,trials} \
    "$dir/scores/$stream.JOB" ${anti:+"$dir/scores/$anti.JOB"}
  for name in $stream $anti; do merge_jobs "$dir/scores/$name.JOB" "$dir/scores/$name"; done
  rm "$dir"/scores/*.[0-9]*
done 3<<< "$streams"

fits=()
while read -r -u 3 name inputs; do
  fits+=(train_calibration.py --allow-useless "$dir/scores/trials" "$dir/$name.json")
  for input in $inputs; do fits+=("$dir/scores/$input"); done
  fits+=('&&')
done 3<<< "$(steps/internal/list_scores.py "$exp" calibrations)"
launch "$dir/log/fit.log" "${fits[@]}" true
show_warnings "$dir/log/fit.log"

log "fitted the weights in $dir"
