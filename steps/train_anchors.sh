#!/usr/bin/env bash
# Adapt anchor models to the speakers with the most speech, and perhaps train a whitening of their vectors.
#
# Usage: steps/train_anchors.sh [options] <anchor-data-dir> <background-data-dir> <ubm-dir> <anchor-dir>
#  e.g.: steps/train_anchors.sh exp/sets/anchors exp/sets/background exp/ubm exp/anchors

num_anchors=  # Number of anchors, if there are so many speakers
relevance=  # As for adapt_gmms.py
top_c=  # As for compute_anchor_vectors.py
whiten=false  # Train the whitening, on the background
. "$(dirname "$0")/../utils/step.sh"
data=$1 background=$2 ubm=$3 dir=$4

require_files "$ubm/final.dubm"
rm -rf "$dir"
mkdir -p "$dir"

pass_on --num-anchors="$num_anchors"
internal select_anchors.py "${passed[@]}" "$data" "$dir/spk2utt"
pass_on --relevance="$relevance"
write_table "$data" "$ubm" "$dir/anchors" \
  adapt_gmms.py "${passed[@]}" --spk2utt="$dir/spk2utt" "$ubm/final.dubm"

if $whiten; then
  pass_on --top-c="$top_c"
  write_table "$background" "$ubm" "$dir/background" \
    compute_anchor_vectors.py "${passed[@]}" "$ubm/final.dubm" "scp:$dir/anchors.scp"
  launch "$dir/log/whitening.log" \
    train_whitening.py --anchors="$dir/spk2utt" "scp:$dir/background.scp" "$background/utt2spk" "$dir/whitening.mat"
fi

log "trained the anchors in $dir"
