#!/usr/bin/env bash
# Add altered copies of its own audio to a data directory. `hvac`, `babble` and `hvac,babble` add generated noise, under
# the same speakers. `telephone` band-passes the anchors' audio, under new speakers: the mismatched anchors.
#
# Usage: steps/add_copies.sh [options] <kind> <data-dir>
#  e.g.: steps/add_copies.sh --noise ark:data/noises.ark hvac,babble data/train

noise=  # Rspecifier of the training noises, for hvac and babble
. "$(dirname "$0")/../utils/step.sh"
kind=$1 data=$2 dir=$2/audio

require_files "$data/wav.scp"
cap_audio_jobs "$data"
mkdir -p "$dir"
name=${kind//,/_} outputs=()
for each in ${kind//,/ }; do outputs+=("ark,scp:$dir/$each.JOB.ark,$dir/$each.JOB.scp"); done

internal add_copies.py --kind="$kind" list "$data"
launch JOB=1:"$nj" "$dir/log/$name.JOB.log" \
  make_copies.py --kind="$kind" --noise="$noise" --band="$(band_of "$data" 8000)" --utt-list="$dir/${kind%,*}.list" \
  --job="JOB/$nj" --segments="$segments" --max-skipped=100 "scp:$data/wav.scp" "${outputs[@]}"
for each in ${kind//,/ }; do merge_jobs "$dir/$each.JOB.scp" "$dir/$each.scp"; done
internal add_copies.py --kind="$kind" add "$data"

log "added $kind copies to $data"
