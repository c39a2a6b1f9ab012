#!/usr/bin/env bash
# Anchor models and the rank metric on YOHO (Yang, Yang and Wu, section 4), then the SVM systems on the same trials.
# Never run on the LDC corpus: see docs/yoho.md.
#
# Usage: run.sh [options]
#  e.g.: run.sh --corpus /corpora/LDC94S16 --mismatch-corpus /corpora/other/data
#        run.sh --demo

# shellcheck disable=SC2034,SC2154
corpus=  # DIR: YOHO (LDC94S16)
mismatch_corpus=  # DIR: Kaldi data directory for the mismatched anchors; without it, a channel is simulated
spk2gender=  # FILE: lines such as "101 m", in place of the disc's speaker.doc
seed=0  # Seed of the draws of speakers
demo=false  # Run on a small synthetic corpus, written to <work>/demo
preset=anchor-paper  # A preset in conf/; only this one gives the paper's tables

check_options() {
  [[ $demo == false || -z $corpus ]] || die "give --corpus or --demo, not both"
  [[ $demo == true || -n $corpus ]] || die "give --corpus: YOHO is licensed by the LDC," \
    "https://catalog.ldc.upenn.edu/LDC94S16. Without it, try --demo (synthetic) or egs/librispeech (real speech)"
}

report_extras() { [[ $preset != anchor-paper ]] || local/report_anchor_paper.py data exp; }

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Data directories and trials"; then
  if $demo; then
    local/make_yoho_demo.py demo
    echo synthetic > data/label
  fi
  local/prepare_yoho.py --mismatch-corpus="$mismatch_corpus" --spk2gender="$spk2gender" --seed="$seed" \
    "${corpus:-demo}" data
  [[ -n $mismatch_corpus || $streams != *anchor* ]] || steps/simulate_channel.sh "${jobs[@]}" data/train
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh
