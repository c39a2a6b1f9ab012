#!/usr/bin/env bash
# Score the trials of every test set from the vectors and models that are there, into <exp>/scores/<test set>/.
#
# Usage: steps/score_sets.sh [options] <data> <exp>

scores=all  # As for score_trials.py; end a single name with a comma
system=  # The system, if it is not <exp>
tables=  # The folder of the vectors and models, if it is not <exp>
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll"
while read -r -u 3 name enrolment; do
  launch_threaded "$exp/log/score.$name.log" \
    score_trials.py --scores="$scores" --tables="${tables:-$exp}" "${system:-$exp}" "$data/$enrolment" "$data/$name" \
    "$data/$name/trials" "$exp/scores/$name"
  show_warnings "$exp/log/score.$name.log"
done 3< "$data/test2enroll"
steps/internal/list_scores.py --verbose=-1 "${system:-$exp}" calibrated > "$exp/scores/calibrated"

log "scored the trials in $exp/scores"
