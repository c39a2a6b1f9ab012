#!/usr/bin/env bash
# Speaker verification on your own Kaldi data directories, which are only read.
#
# Usage: run.sh --train DIR --enroll DIR --test DIR --trials FILE [options]
#  e.g.: run.sh --train data/sre --enroll data/eval_enroll --test data/eval_test --trials trials --work my-run

train=  # DIR: background speakers, for the UBM, anchors, NAP, impostors and calibration
enroll=  # DIR: the speakers, or utterances, that the trials name first
test=  # DIR: the utterances that the trials name second
trials=  # FILE: `model test target|nontarget`, `1|0 model test`, or `model test`
preset=tuned  # tuned, svm-paper or anchor-paper
use_feats=false  # Use the directories' feats.scp and vad.scp even if they have audio
channel=  # The channel to take from recordings that have several, from 0

check_options() {
  [[ -n $train && -n $enroll && -n $test && -n $trials ]] || die "give --train, --enroll, --test and --trials; see --help"
}
# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Copy and check the data directories and trials"; then
  (cd "$started_in" && "$work/local/prepare_custom.py" --use-feats="$use_feats" --channel="${channel:--1}" \
    "$train" "$enroll" "$test" "$trials" "$work/data")
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh
