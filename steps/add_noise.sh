#!/usr/bin/env bash
# Make noisy copies of a test set, one for each SNR, with the same ids and trials. Each utterance draws one noise by its
# id. The logs are in the first copy.
#
# Usage: steps/add_noise.sh [options] <data-dir> <noisy-data-dir>...
#  e.g.: steps/add_noise.sh --snr 15,6 --noise noises data/test data/test_15db data/test_6db

snr=  # As for add_noise.py
noise=  # Folder of noise recordings; without it, ventilation noise and babble are generated
babble_from=data/train  # Data directory whose background speakers make the babble
. "$(dirname "$0")/../utils/step.sh"
data=$1 dir=$2/audio outputs=()
shift

for out in "$@"; do
  begin_test_copy "$data" "$out"
  outputs+=("ark,scp:$out/audio/wav.JOB.ark,$out/audio/wav.JOB.scp")
done
pass_on --snr="$snr"
band=$(band_of "$data" 8000)

internal make_noises.py --noise="$noise" --band="$band" "$babble_from" "ark:$dir/noises.ark"
launch JOB=1:"$nj" "$dir/log/add_noise.JOB.log" \
  add_noise.py --job="JOB/$nj" --segments="$segments" --max-skipped=100 "${passed[@]}" --sample-frequency="$band" \
  --noise="ark:$dir/noises.ark" "scp:$data/wav.scp" "${outputs[@]}"
finish_test_copies "$data" "$@"
rm "$dir/noises.ark"

log "wrote $*"
