#!/usr/bin/env bash
# Train the LDA matrix on the vectors of a data directory's utterances: i-vectors or x-vectors.
#
# Usage: steps/train_lda.sh [options] <data-dir> <vectors-scp> <lda-dir>
#  e.g.: steps/train_lda.sh --dim 150 data/train exp/ivectors/train.scp exp/lda

dim=  # As for train_lda.py
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 vectors=$2 dir=$3

require_files "$data/utt2spk" "$vectors"
rm -f "$dir/final.mat"
pass_on --dim="$dim"

plan "$(count_lines "$data/utt2spk")" projection "$data/utt2spk" "$vectors"
launch_threaded "$dir/log/train.log" \
  train_lda.py "${passed[@]}" "scp:$vectors" "$data/utt2spk" "$dir/final.mat"
show_warnings "$dir/log/train.log"

log "trained $dir/final.mat"
