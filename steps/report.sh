#!/usr/bin/env bash
# Evaluate every system on every test set. Prints the results table, and writes the tables, DET plots and index.html
# to <exp-dir>/results. The report before it is replaced only once the new one is complete.
#
# Further arguments, each `[name=]path`, are set beside the run with paired differences, in <exp-dir>/comparison.
# A path is the work directory of another run, a score file, or a folder with a score file named for each test set.
#
# Usage: steps/report.sh [options] <data-dir> <exp-dir> [other...]
#  e.g.: steps/report.sh data exp
#        steps/report.sh --test-set dev_clean data exp old=../last-week kaldi=plda_scores

test_set=  # Compare on this test set only; a single score file needs it if there are several
reject_missing=false  # Count the trials that an outside score file lacks as rejected
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll"
[[ -d $exp/scores ]] || die "no such directory: $exp/scores"

name=report results=$exp/results
if (($# > 2)) || [[ -n $test_set ]]; then name=comparison results=$exp/comparison; fi

words=()
for word in --test-set="$test_set" --reject-missing="$reject_missing" -- "$data" "$exp" "$results" "${@:3}"; do
  [[ $word == *[[:space:]]* ]] || printf -v word %q "$word"  # A launcher takes such a word as shell syntax.
  words+=("$word")
done
launch "$exp/log/$name.log" steps/internal/make_report.py "${words[@]}"
cat "$results/results.txt"

log "wrote $results/index.html"
