#!/usr/bin/env bash
# Train a diagonal UBM: grow a first model on a sample of frames, then run EM over all of them in parallel jobs.
# Later steps find the post-processing settings beside the model.
#
# Usage: steps/train_ubm.sh [options] <data-dir> <ubm-dir>
#  e.g.: steps/train_ubm.sh --num-gauss 256 data/train exp/ubm

postprocess_config=/dev/null  # Options of postprocess_feats.py
num_gauss=  # As for train_ubm.py; halved while the data is too small for so many
num_iters=  # As for train_ubm.py
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 dir=$2

model_input "$data" "$dir"
pass_on --num-gauss="$num_gauss"
: "${num_iters:=$(python3 -c 'from sv.models.ubm import IterationSettings as s; print(s.num_iters)')}"
[[ $num_iters =~ ^(0|[1-9][0-9]*)$ ]] || die "--num-iters must be a whole number, not '$num_iters'"
mkdir -p "$dir"
rm -f "$dir/final.dubm"
[[ $postprocess_config -ef $dir/postprocess.conf ]] || cat "$postprocess_config" > "$dir/postprocess.conf"

models=() stats=()
for ((iter = 0; iter < num_iters; iter++)); do models+=("$dir/$iter.dubm"); done
models+=("$dir/final.dubm")
for ((job = 1; job <= nj; job++)); do stats+=("$dir/$job.acc"); done

launch "$dir/log/init.log" \
  train_ubm.py "${input[@]}" --job=1/1 "${passed[@]}" --shrink --num-iters=0 \
  "scp:$data/feats.scp" "${models[0]}"
show_warnings "$dir/log/init.log"

for ((iter = 0; iter < num_iters; iter++)); do
  launch JOB=1:"$nj" "$dir/log/acc.$iter.JOB.log" \
    acc_ubm_stats.py "${input[@]}" "${models[iter]}" "scp:$data/feats.scp" "$dir/JOB.acc"
  launch "$dir/log/update.$iter.log" \
    update_ubm.py "${models[iter + 1]}" "${stats[@]}"
  rm -f "${models[iter]}"{,.json} "$dir"/*.acc{,.json}
done

log "trained $dir/final.dubm"
