#!/usr/bin/env bash
# Train the NAP matrix on the vectors of a data directory's utterances: supervectors, i-vectors or x-vectors.
#
# Usage: steps/train_nap.sh [options] <data-dir> <vectors-scp> <nap-dir>
#  e.g.: steps/train_nap.sh --rank 40 data/train exp/supervectors/train.scp exp/nap

rank=  # As for train_nap.py; lowered if the data is too small for so many directions
. "$(dirname "$0")/../utils/step.sh"
data=$1 vectors=$2 dir=$3

require_files "$data/utt2spk" "$vectors"
rm -f "$dir/final.mat"
pass_on --rank="$rank"

launch_threaded "$dir/log/train.log" \
  train_nap.py "${passed[@]}" --shrink "scp:$vectors" "$data/utt2spk" "$dir/final.mat"
show_warnings "$dir/log/train.log"

log "trained $dir/final.mat"
