#!/usr/bin/env bash
# Compute a MAP supervector for each utterance of the training, enrolment and test sets, as <dir>/<set>.scp.
#
# Usage: steps/make_supervectors.sh [options] <sets-dir> <ubm-dir> <supervector-dir>
#  e.g.: steps/make_supervectors.sh exp/sets exp/ubm exp/supervectors

relevance=16.0  # Relevance factor of MAP adaptation
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
sets=$1 ubm=$2 dir=$3

require_files "$sets/test2enroll" "$ubm/final.dubm"
rm -rf "$dir"

for name in train $(enrolment_sets "$sets") $(test_sets "$sets"); do
  write_table "$sets/$name" "$ubm" "$dir/$name" \
    compute_supervectors.py --relevance="$relevance" "$ubm/final.dubm"
done

log "computed the supervectors in $dir"
