#!/usr/bin/env bash
# Adapt anchor models to the speakers with the most speech, then compute the characterisation vector of each enrolled
# speaker, with their utterances pooled, and of each test.
#
# Usage: steps/make_anchor_vectors.sh [options] <anchor-data-dir> <sets-dir> <ubm-dir> <anchor-dir>
#  e.g.: steps/make_anchor_vectors.sh exp/sets/anchors exp/sets exp/ubm exp/anchors

num_anchors=88  # Number of anchors, if there are so many speakers
relevance=16.0  # Relevance factor of MAP adaptation
top_c=0  # Score each frame on the UBM's best C Gaussians; 0 uses all
whiten=false  # Whiten the vectors on <sets-dir>/background
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 sets=$2 ubm=$3 dir=$4

require_files "$sets/test2enroll" "$ubm/final.dubm"
rm -rf "$dir"

launch "$dir/log/select.log" \
  steps/internal/select_anchors.py "$num_anchors" "$data" "$dir/spk2utt"
show_warnings "$dir/log/select.log"
write_table "$data" "$ubm" "$dir/anchors" \
  adapt_gmms.py --relevance="$relevance" --spk2utt="$dir/spk2utt" "$ubm/final.dubm"

tool=(compute_anchor_vectors.py --top-c="$top_c" "$ubm/final.dubm" "scp:$dir/anchors.scp")
if $whiten; then
  write_table "$sets/background" "$ubm" "$dir/background" "${tool[@]}"
  launch "$dir/log/whitening.log" \
    train_whitening.py --anchors="$dir/spk2utt" "scp:$dir/background.scp" "$sets/background/utt2spk" "$dir/whitening.mat"
  tool+=(--transform="$dir/whitening.mat")
fi
for name in $(enrolment_sets "$sets"); do
  write_table "$sets/$name" "$ubm" "$dir/$name" "${tool[@]}" --spk2utt="$sets/$name/spk2utt"
done
for name in $(test_sets "$sets"); do
  write_table "$sets/$name" "$ubm" "$dir/$name" "${tool[@]}"
done

log "computed the anchor vectors in $dir"
