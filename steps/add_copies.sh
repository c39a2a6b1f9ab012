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

launch "$dir/log/$kind.list.log" \
  steps/internal/add_copies.py --kind="$kind" "$data" "$dir/$kind.list"
launch JOB=1:"$nj" "$dir/log/$kind.JOB.log" \
  make_copies.py --kind="$kind" --noise="$noise" --band="$(band_of "$data" 8000)" --utt-list="$dir/$kind.list" \
  --job="JOB/$nj" --segments="$segments" --max-skipped=100 "scp:$data/wav.scp" \
  "ark,scp:$dir/$kind.JOB.ark,$dir/$kind.JOB.scp"
merge_jobs "$dir/$kind.JOB.scp" "$dir/$kind.scp"
launch "$dir/log/$kind.log" \
  steps/internal/add_copies.py --kind="$kind" "$data" "$dir/$kind.list" "$dir/$kind.scp"

log "added $kind copies to $data"
