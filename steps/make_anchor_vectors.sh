#!/usr/bin/env bash
# Compute the characterisation vector of each enrolled speaker, with their utterances pooled, and of each test.
#
# Usage: steps/make_anchor_vectors.sh [options] <sets-dir> <ubm-dir> <anchor-dir>
#  e.g.: steps/make_anchor_vectors.sh exp/sets exp/ubm exp/anchors

top_c=  # As for compute_anchor_vectors.py
. "$(dirname "$0")/../utils/step.sh"
sets=$1 ubm=$2 dir=$3

require_files "$sets/test2enroll" "$ubm/final.dubm" "$dir/anchors.scp"
pass_on --top-c="$top_c"
tool=(compute_anchor_vectors.py "${passed[@]}" "$ubm/final.dubm" "scp:$dir/anchors.scp")
[[ ! -f $dir/whitening.mat ]] || tool+=(--transform="$dir/whitening.mat")

for name in $(enrolment_sets "$sets"); do
  write_table "$sets/$name" "$ubm" "$dir/$name" "${tool[@]}" --spk2utt="$sets/$name/spk2utt"
done
for name in $(test_sets "$sets"); do
  write_table "$sets/$name" "$ubm" "$dir/$name" "${tool[@]}"
done

log "computed the anchor vectors in $dir"
