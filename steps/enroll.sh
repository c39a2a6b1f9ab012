#!/usr/bin/env bash
# Enrol each enrolment set with one stream: <backend-dir>/<set>.scp, and <set>.anti.scp if it has anti-models.
#
# Usage: steps/enroll.sh [options] <exp> <stream> <sets-dir> <vector-dir> <backend-dir>
#  e.g.: steps/enroll.sh exp svm exp/sets exp/supervectors exp/svm

gender=all  # Whose models to use, if they are gender-dependent
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
exp=$1 stream=$2 sets=$3 vectors=$4 dir=$5

require_files "$sets/test2enroll"
for name in $(enrolment_sets "$sets"); do
  rm -f "$dir/$name".{,anti.}{ark,scp}
  model2spk=
  [[ ! -f $sets/$name/model2spk ]] || model2spk=$sets/$name/model2spk
  launch_threaded "$dir/log/$name.log" \
    enroll_models.py --gender="$gender" --model2spk="$model2spk" "$exp" "$stream" "scp:$vectors/$name.scp" \
    "$sets/$name/utt2spk" "ark,scp:$dir/$name.ark,$dir/$name.scp" "ark,scp:$dir/$name.anti.ark,$dir/$name.anti.scp"
  show_warnings "$dir/log/$name.log"
done

log "enrolled the models in $dir"
