#!/usr/bin/env bash
# Train the T-norm cohort's SVMs, and each enrolment set's classical and anti-model SVMs.
#
# Usage: steps/train_svms.sh [options] <sets-dir> <supervector-dir> <nap-dir> <svm-dir>
#  e.g.: steps/train_svms.sh exp/sets exp/supervectors exp/nap exp/svm

c=1.0  # Cost of a margin error
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
sets=$1 vectors=$2 nap=$3 dir=$4

require_files "$sets/test2enroll" "$vectors/train.scp" "$nap/final.mat"
rm -rf "$dir"

tool=(train_svms.py --c="$c" --nap="$nap/final.mat" "scp:$vectors/train.scp" "$sets/background/utt2spk")
launch_threaded "$dir/log/tnorm.log" \
  "${tool[@]}" "scp:$vectors/train.scp" "$sets/tnorm/utt2spk" "ark,scp:$dir/tnorm.ark,$dir/tnorm.scp"

for name in $(enrolment_sets "$sets"); do
  last="ark,scp:$dir/$name.anti.ark,$dir/$name.anti.scp"
  [[ ! -f $sets/$name/model2spk ]] || last=--model2spk=$sets/$name/model2spk
  launch_threaded "$dir/log/$name.log" \
    "${tool[@]}" "scp:$vectors/$name.scp" "$sets/$name/utt2spk" "ark,scp:$dir/$name.ark,$dir/$name.scp" "$last"
done

log "trained the SVMs in $dir"
