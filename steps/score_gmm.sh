#!/usr/bin/env bash
# The GMM-UBM baseline: adapt a model to each enrolled speaker, and score the trials of each test set.
# Noisy copies are left out: pooled with the originals, they would blur the model.
#
# Usage: steps/score_gmm.sh [options] <sets-dir> <ubm-dir> <gmm-dir>
#  e.g.: steps/score_gmm.sh exp/sets exp/ubm exp/gmm

relevance=  # As for adapt_gmms.py
top_c=  # As for score_gmms.py
. "$(dirname "$0")/../utils/step.sh"
sets=$1 ubm=$2 dir=$3

require_files "$sets/test2enroll" "$ubm/final.dubm"
rm -rf "$dir"

pass_on --relevance="$relevance"
for name in $(enrolment_sets "$sets"); do
  write_table "$sets/$name" "$ubm" "$dir/$name" \
    adapt_gmms.py "${passed[@]}" --spk2utt="$sets/$name/spk2originals" "$ubm/final.dubm"
done
pass_on --top-c="$top_c"
while read -r -u 3 name enrolment; do
  model_input "$sets/$name" "$ubm"
  launch JOB=1:"$nj" "$dir/log/$name.JOB.log" \
    score_gmms.py "${passed[@]}" "${input[@]}" "$ubm/final.dubm" "scp:$dir/$enrolment.scp" \
    "scp:$sets/$name/feats.scp" "$sets/$name/trials" "$dir/$name.JOB.scores"
  merge_jobs "$dir/$name.JOB.scores" "$dir/$name.scores"
done 3< "$sets/test2enroll"

log "scored the trials in $dir"
