#!/usr/bin/env bash
# Add altered copies of its own audio to a data directory. `hvac` and `babble` add generated noise, under the same
# speakers. `telephone` band-passes the anchors' audio, under new speakers: the mismatched anchors.
#
# Usage: steps/add_copies.sh [options] <kind> <data-dir>
#  e.g.: steps/add_copies.sh --noise ark:data/noises.ark babble data/train

noise=  # Rspecifier of the training noises, for hvac and babble
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
kind=$1 data=$2 dir=$2/audio

require_files "$data/wav.scp"
cap_audio_jobs "$data"
mkdir -p "$dir"

launch JOB=1:"$nj" "$dir/log/$kind.JOB.log" \
  steps/internal/make_copies.py --kind="$kind" --noise="$noise" --job="JOB/$nj" --segments="$segments" \
  "$data" "ark,scp:$dir/$kind.JOB.ark,$dir/$kind.JOB.scp"
merge_jobs "$dir/$kind.JOB.scp" "$dir/$kind.scp"
launch "$dir/log/$kind.log" \
  steps/internal/add_copies.py --kind="$kind" "$dir/$kind.scp" "$data"

log "added $kind copies to $data"
