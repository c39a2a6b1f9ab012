#!/usr/bin/env bash
# Anchor models and the rank metric (Yang, Yang and Wu, section 4) on AN4: 48 minutes of free, real speech.
#
# Usage: run.sh [options]
#  e.g.: run.sh
#        run.sh --corpus /corpora/an4 --mismatch-corpus /corpora/other/data --seed 1 --anchor-map full

# shellcheck disable=SC2034,SC2154
corpus=  # DIR: AN4, in any audio format; without it, git fetches 92 MB into <work>/downloads
mirror=  # URL of a git repository to fetch it from in place of GitHub
mismatch_corpus=  # DIR: Kaldi data directory for the mismatched anchors; without it, a channel is simulated
seed=0  # Seed of the draws of speakers
preset=an4  # A preset in conf/; only this one gives the paper's tables

report_extras() { [[ $preset != an4 ]] || local/report_anchor_paper.py data exp; }

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Data directories and trials"; then
  [[ -n $corpus ]] || local/download_an4.py ${mirror:+--mirror="$mirror"} downloads/an4
  (cd "$started_in" && "$work/local/prepare_an4.py" --mismatch-corpus="$mismatch_corpus" --seed="$seed" \
    "${corpus:-$work/downloads/an4}" "$work/data")
  [[ -n $mismatch_corpus || $streams != *anchor* ]] || steps/simulate_channel.sh "${jobs[@]}" data/train
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh
