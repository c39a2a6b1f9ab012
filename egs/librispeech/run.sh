#!/usr/bin/env bash
# Speaker verification on LibriSpeech: clean tests, and the same with noise at 15 and 6 dB.
#
# Usage: run.sh [options]
#  e.g.: run.sh --corpus /corpora/LibriSpeech --preset svm-paper

# shellcheck disable=SC2034,SC2154
corpus=  # DIR: LibriSpeech; without it, 1.7 GB are downloaded into <work>/downloads
mirror=  # URL to download it from in place of OpenSLR: the folder that holds 12/ and 31/
noise=  # DIR: noise recordings for the tests; without it, ventilation noise and babble are generated
channels=  # DIR: each of its subfolders of impulse responses, such as rooms/, gives another test set
preset=tuned  # A preset in conf/, such as tuned, wideband, neural, svm-paper or anchor-paper
mismatched_anchors=false  # Also score with the anchors through a simulated telephone channel

check_options() {
  for folder in ${channels:+"$channels"/*/}; do
    [[ -d $folder ]] || die "--channels: $channels has no subfolder; put the responses in one, such as rooms/"
    [[ $folder =~ /[A-Za-z0-9_-]+/$ && ! $folder =~ /(enroll|15db|6db)/$ ]] ||
      die "--channels: $folder cannot name a test set; use letters, digits, - and _, but not enroll, 15db or 6db"
  done
}

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Data directories, trials and noisy copies"; then
  [[ -n $corpus ]] || local/download_librispeech.py ${mirror:+--mirror="$mirror"} downloads
  local/prepare_librispeech.py --sample-frequency="$sample_rate" "${corpus:-downloads}" data
  find_band
  pairs=$(cat data/test2enroll)
  while read -r -u 3 name enrolment; do
    steps/add_noise.sh "${jobs[@]}" --snr 15,6 --noise "$noise" "data/$name" "data/${name}_"{15,6}db
    printf '%s\n' "${name}_"{15,6}"db $enrolment" >> data/test2enroll
    for folder in ${channels:+"$channels"/*/}; do
      channel=$(basename "$folder")
      steps/add_channel.sh "${jobs[@]}" "$folder" "data/$name" "data/${name}_$channel"
      echo "${name}_$channel $enrolment" >> data/test2enroll
    done
  done 3<<< "$pairs"
  [[ -n $noise ]] || echo "test noise: synthetic ventilation noise, and babble of background speakers" >> data/notes
  if $mismatched_anchors; then steps/simulate_channel.sh "${jobs[@]}" data/train; fi
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh
