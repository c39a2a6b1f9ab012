#!/usr/bin/env bash
# Score a list of trials with a trained system, in parallel jobs, and write the report. <dir> is laid out like a work
# directory: the scores are in <dir>/exp/scores/test/, and the report in <dir>/exp/results/.
#
# Usage: steps/score_trials.sh [options] <system-dir> <enroll-data-dir> <test-data-dir> <trials> <dir>
#  e.g.: steps/score_trials.sh --nj 8 --scores all exp/system data/enroll data/test trials new

scores=  # As for score_trials.py
channel=  # The channel to take from recordings that have several, from 0
vectors=  # As for score_trials.py
max_skipped=  # As for score_trials.py
. "$(dirname "$0")/../utils/step.sh"
dir=$5

pass_on --scores="$scores" --channel="$channel" --vectors="$vectors"
internal prepare_trials.py "${passed[@]}" -- "$@"
[[ ${cmd%% *} != [^/]*/* || ! -e ${cmd%% *} ]] || cmd=$PWD/$cmd
CDPATH='' cd -- "$dir"
cap_jobs data/test/utt2spk
[[ $scores == all ]] || scores+=,

launch JOB=1:"$nj" exp/log/extract_vectors.JOB.log \
  extract_vectors.py --job="JOB/$nj" --scores="$scores" exp/system data exp/tables
pass_on --max-skipped="$max_skipped"
internal gather_vectors.py "${passed[@]}" exp/system data exp/tables "$nj"
steps/score_sets.sh --nj "$nj" --cmd "$cmd" --scores "$scores" --system exp/system --tables exp/tables data exp
rm -rf exp/tables
steps/report.sh --cmd "$cmd" data exp

log "the scores are in $dir/exp/scores/test, and the report in $dir/exp/results"
