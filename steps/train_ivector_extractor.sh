#!/usr/bin/env bash
# Train an i-vector extractor: compute each utterance's statistics once, then run EM over them, in parallel jobs if
# there is much speech.
#
# Usage: steps/train_ivector_extractor.sh [options] <data-dir> <ubm-dir> <extractor-dir>
#  e.g.: steps/train_ivector_extractor.sh --ivector-dim 200 data/train exp/ubm exp/ivectors

ivector_dim=  # As for train_ivector_extractor.py; lowered if the UBM is too small for so many
num_iters=  # As for train_ivector_extractor.py
. "$(dirname "$0")/../utils/step.sh"
data=$1 ubm=$2 dir=$3

require_files "$ubm/final.dubm"
model_input "$data" "$ubm"
rm -f "$dir/final.ie"
pass_on --ivector-dim="$ivector_dim" --num-iters="$num_iters"
train=(train_ivector_extractor.py "${input[@]}" --job=1/1 "${passed[@]}" --shrink
  "$ubm/final.dubm" "scp:$data/feats.scp")

if has_little_speech "$data"; then
  launch_threaded "$dir/log/train.log" "${train[@]}" "$dir/final.ie"
else
  : "${num_iters:=$(python3 -c 'from sv.models.ivectors import IvectorSettings as s; print(s.num_iters)')}"
  em_files "$dir" ie "$num_iters"
  launch_threaded "$dir/log/train.log" "${train[@]}" --num-iters=0 "${models[0]}"
  launch JOB=1:"$nj" "$dir/log/stats.JOB.log" \
    compute_utterance_stats.py "${input[@]}" "$ubm/final.dubm" "scp:$data/feats.scp" "ark:$dir/em/stats.JOB.ark"
  for ((iter = 0; iter < num_iters; iter++)); do
    launch JOB=1:"$nj" "$dir/log/acc.$iter.JOB.log" \
      acc_ivector_stats.py "${models[iter]}" "ark:$dir/em/stats.JOB.ark" "$dir/em/JOB.acc"
    launch_threaded "$dir/log/update.$iter.log" \
      update_ivector_extractor.py "${models[iter]}" "${models[iter + 1]}" "${sums[@]}"
    rm "${models[iter]}"
  done
  rm -r "$dir/em"
fi
show_warnings "$dir/log/train.log"

log "trained $dir/final.ie"
