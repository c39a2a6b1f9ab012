#!/usr/bin/env bash
# Extract an i-vector for each utterance of some sets, as <extractor-dir>/<set>.scp.
#
# Usage: steps/make_ivectors.sh [options] <sets-dir> <ubm-dir> <extractor-dir> <set>...
#  e.g.: steps/make_ivectors.sh exp/sets exp/ubm exp/ivectors train enroll test

# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
sets=$1 ubm=$2 dir=$3
shift 3

require_files "$ubm/final.dubm" "$dir/final.ie"
for name in "$@"; do
  write_table "$sets/$name" "$ubm" "$dir/$name" \
    extract_ivectors.py "$dir/final.ie" "$ubm/final.dubm"
done

log "extracted the i-vectors in $dir"
