#!/usr/bin/env bash
# Copy a test set through rooms or microphones, with the same ids and trials. Each utterance draws one of the impulse
# responses in a folder by its id.
#
# Usage: steps/add_channel.sh [options] <responses-dir> <data-dir> <data-dir-out>
#  e.g.: steps/add_channel.sh channels/rooms data/test data/test_rooms

. "$(dirname "$0")/../utils/step.sh"
responses=$1 data=$2 out=$3 dir=$3/audio

[[ -d $responses ]] || die "no such folder: $responses"
begin_test_copy "$data" "$out"
band=$(band_of "$data" 8000)

internal make_noises.py --responses="$responses" --band="$band" "$data" "ark:$dir/responses.ark"
launch JOB=1:"$nj" "$dir/log/convolve.JOB.log" \
  convolve_wav.py --job="JOB/$nj" --segments="$segments" --max-skipped=100 --sample-frequency="$band" \
  "ark:$dir/responses.ark" "scp:$data/wav.scp" "ark,scp:$dir/wav.JOB.ark,$dir/wav.JOB.scp"
finish_test_copies "$data" "$out"
rm "$dir/responses.ark"

log "wrote $out"
