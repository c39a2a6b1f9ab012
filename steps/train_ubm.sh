#!/usr/bin/env bash
# Train a diagonal UBM: grow a first model on a sample of frames, then run EM over all of them, in parallel jobs
# if there is much speech. Later steps find the post-processing settings beside the model.
#
# Usage: steps/train_ubm.sh [options] <data-dir> <ubm-dir>
#  e.g.: steps/train_ubm.sh --num-gauss 256 data/train exp/ubm

postprocess_config=/dev/null  # Options of postprocess_feats.py
num_gauss=  # As for train_ubm.py; halved while the data is too small for so many
num_iters=  # As for train_ubm.py
. "$(dirname "$0")/../utils/step.sh"
data=$1 dir=$2

model_input "$data" "$dir"
mkdir -p "$dir"
rm -f "$dir/final.dubm"
[[ $postprocess_config -ef $dir/postprocess.conf ]] || cat "$postprocess_config" > "$dir/postprocess.conf"
pass_on --num-gauss="$num_gauss" --num-iters="$num_iters"
train=(train_ubm.py "${input[@]}" --job=1/1 "${passed[@]}" --shrink "scp:$data/feats.scp")

if has_little_speech "$data"; then
  launch_threaded "$dir/log/train.log" "${train[@]}" "$dir/final.dubm"
else
  : "${num_iters:=$(python3 -c 'from sv.models.ubm import IterationSettings as s; print(s.num_iters)')}"
  em_files "$dir" dubm "$num_iters"
  launch_threaded "$dir/log/train.log" "${train[@]}" --num-iters=0 "${models[0]}"
  for ((iter = 0; iter < num_iters; iter++)); do
    launch JOB=1:"$nj" "$dir/log/acc.$iter.JOB.log" \
      acc_ubm_stats.py "${input[@]}" "${models[iter]}" "scp:$data/feats.scp" "$dir/em/JOB.acc"
    launch "$dir/log/update.$iter.log" update_ubm.py "${models[iter + 1]}" "${sums[@]}"
  done
  rm -r "$dir/em"
fi
show_warnings "$dir/log/train.log"

log "trained $dir/final.dubm"
