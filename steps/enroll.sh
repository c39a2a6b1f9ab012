#!/usr/bin/env bash
# Enrol each enrolment set with one stream: <backend-dir>/<set>.scp, and <set>.anti.scp if it has anti-models.
# For a large set, jobs first compute the SVMs' kernel in <backend-dir>/kernel, and then share the models among them.
#
# Usage: steps/enroll.sh [options] <exp> <stream> <sets-dir> <vector-dir> <backend-dir>
#  e.g.: steps/enroll.sh exp svm exp/sets exp/supervectors exp/svm

gender=all  # Whose models to use, if they are gender-dependent
job_seconds=20  # Start no more jobs than have about this much work each; 0 always starts --nj
. "$(dirname "$0")/../utils/step.sh"
exp=$1 stream=$2 sets=$3 vectors=$4 dir=$5

require_files "$sets/test2enroll"
for name in $(enrolment_sets "$sets"); do
  rm -rf "$dir/$name".{,anti.}{ark,scp,[0-9]*} "$dir/kernel"
  model2spk=
  [[ ! -f $sets/$name/model2spk ]] || model2spk=$sets/$name/model2spk
  inputs=(--gender="$gender" --model2spk="$model2spk" "$exp" "$stream" "scp:$vectors/$name.scp" "$sets/$name/utt2spk")

  share_jobs "$job_seconds" "$sets/$name/utt2spk"
  kernel=
  if ((useful > 1)); then
    kernel=$dir/kernel
    launch_threaded "$dir/log/$name.kernel.JOB.log" compute_kernel.py --job="JOB/$nj" "${inputs[@]}" "$kernel"
  fi
  launch_threaded "$dir/log/$name.JOB.log" enroll_models.py --job="JOB/$nj" --kernel="$kernel" "${inputs[@]}" \
    "ark,scp:$dir/$name.JOB.ark,$dir/$name.JOB.scp" "ark,scp:$dir/$name.anti.JOB.ark,$dir/$name.anti.JOB.scp"
  show_warnings "$dir/log/$name.1.log"
  [[ ! -f $dir/$name.anti.1.scp ]] || merge_jobs "$dir/$name.anti.JOB.scp" "$dir/$name.anti.scp"
  merge_jobs "$dir/$name.JOB.scp" "$dir/$name.scp"
  rm -rf "$dir/kernel"
done

log "enrolled the models in $dir"
