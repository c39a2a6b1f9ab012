#!/usr/bin/env bash
# Compute a MAP supervector for each utterance of some sets, as <supervector-dir>/<set>.scp.
#
# Usage: steps/make_supervectors.sh [options] <sets-dir> <ubm-dir> <supervector-dir> [set]...
#  e.g.: steps/make_supervectors.sh exp/sets exp/ubm exp/supervectors train enroll test

relevance=  # As for compute_supervectors.py
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
sets=$1 ubm=$2 dir=$3
shift 3

require_files "$sets/test2enroll" "$ubm/final.dubm"
pass_on --relevance="$relevance"

names=${*:-train $(scored_sets "$sets")}
for name in $names; do
  write_table "$sets/$name" "$ubm" "$dir/$name" \
    compute_supervectors.py "${passed[@]}" "$ubm/final.dubm"
done

log "computed the supervectors in $dir"
