#!/usr/bin/env bash
# Give each utterance of some sets two noisy copies: one with generated ventilation noise, and one with
# babble of background speakers. These noises, kept in <data>/noises.ark, share nothing with those added to tests.
#
# Usage: steps/add_noisy_copies.sh [options] <data> <set>...
#  e.g.: steps/add_noisy_copies.sh data train enroll

. "$(dirname "$0")/../utils/step.sh"
data=$1
shift

if [[ ! -f $data/train/wav.scp ]]; then
  log "WARNING: no noisy copies, as there are only features"
  exit 0
fi

for name in "$@"; do
  if [[ $name == train ]]; then
    internal make_noises.py --training --band="$(band_of "$data/train" 8000)" "$data/train" "ark:$data/noises.ark"
  fi
  steps/add_copies.sh --nj "$nj" --cmd "$cmd" --noise "ark:$data/noises.ark" hvac,babble "$data/$name"
done
