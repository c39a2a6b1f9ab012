#!/usr/bin/env bash
# Speaker verification on your own Kaldi data directories, which are only read.
#
# Usage: run.sh --train DIR --enroll DIR --test DIR --trials FILE [--test DIR --trials FILE]... [options]
#  e.g.: run.sh --train data/sre --enroll data/eval_enroll --test data/eval_test --trials trials --work my-run

# shellcheck disable=SC2034,SC2154
train=  # DIR: background speakers, for the UBM, anchors, NAP, impostors and calibration
enroll=()  # DIR: the speakers, or utterances, that the trials name first; one for all test sets, or one for each
test=()  # DIR: the utterances that the trials name second; repeat it, with --trials, for several test sets
trials=()  # FILE: `model test target|nontarget`, `1|0 model test`, or `model test`
preset=tuned  # A preset in conf/, such as tuned, wideband, neural, vectors, svm-paper or anchor-paper
use_feats=false  # Use the directories' feats.scp and vad.scp even if they have audio
channel=  # The channel to take from recordings that have several, from 0

check_options() {
  [[ -n $train && -n ${enroll-} && -n ${test-} && -n ${trials-} ]] ||
    die "give --train, --enroll, --test and --trials; see --help"
  ((${#test[@]} == ${#trials[@]})) || die "give one --trials for each --test, not ${#trials[@]} for ${#test[@]}"
  ((${#enroll[@]} == 1 || ${#enroll[@]} == ${#test[@]})) || die "give one --enroll, or one for each --test"
}
# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Copy and check the data directories and trials"; then
  sets=()
  for i in "${!test[@]}"; do sets+=("${enroll[i]-${enroll[0]}}" "${test[i]}" "${trials[i]}"); done
  (cd "$started_in" && "$work/local/prepare_custom.py" --use-feats="$use_feats" \
    --channel="${channel:--1}" --takes="$streams_take" --vectors="$vector_tables" "$train" "${sets[@]}" "$work/data")
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh
