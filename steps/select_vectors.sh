#!/usr/bin/env bash
# For some sets, list their usable utterances' vectors from <input-dir>/<set>.scp in <vector-dir>/<set>.scp.
#
# Usage: steps/select_vectors.sh [options] <input-dir> <sets-dir> <vector-dir> <set>...
#  e.g.: steps/select_vectors.sh exp/network exp/sets exp/embeddings train enroll test

# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
all=$1 sets=$2 dir=$3
shift 3

for name in "$@"; do
  launch "$dir/log/$name.log" steps/internal/select_vectors.py "$all/$name.scp" "$sets/$name" "$dir/$name.scp"
done

log "listed the vectors in $dir"
