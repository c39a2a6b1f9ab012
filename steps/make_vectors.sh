#!/usr/bin/env bash
# Compute one stream's vector of each utterance, as <vector-dir>/<name of data-dir>.scp. If its extractor takes audio,
# the utterances that get none are added to their data directory's file `skipped`.
#
# Usage: steps/make_vectors.sh [options] <exp> <stream> <vector-dir> <data-dir>...
#  e.g.: steps/make_vectors.sh exp svm exp/supervectors exp/sets/train exp/sets/test

gender=all  # Whose models to use, if they are gender-dependent
max_skipped=  # Stop if more than this percentage of a directory's audio gives no vector
. "$(dirname "$0")/../utils/step.sh"
exp=$1 stream=$2 dir=$3
shift 3

require_files "$exp/streams.json" "${@/%//utt2spk}"
cap_jobs "${@/%//utt2spk}"
for data in "$@"; do rm -f "$dir/$(basename "$data")".{scp,skipped,[0-9]*}; done

launch JOB=1:"$nj" "$dir/log/vectors.JOB.log" \
  compute_vectors.py --gender="$gender" --job="JOB/$nj" "$exp" "$stream" "$dir" "$@"
for data in "$@"; do
  prefix=$dir/$(basename "$data")
  merge_jobs "$prefix.JOB.scp" "$prefix.scp"
  [[ ! -f $prefix.1.skipped ]] || merge_jobs "$prefix.JOB.skipped" "$prefix.skipped"
done
pass_on --max-skipped="$max_skipped"
[[ ! -f $prefix.skipped ]] || internal count_losses.py "${passed[@]}" "$dir" "$@"

log "computed the vectors in $dir"
