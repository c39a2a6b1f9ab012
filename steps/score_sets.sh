#!/usr/bin/env bash
# Score the trials of every test set from the vectors and models that are there, into <exp>/scores/<test set>/.
# The tests of a large run are shared among jobs. Those of --system or --tables are one job.
#
# Usage: steps/score_sets.sh [options] <data> <exp>

job_seconds=20  # Start no more jobs than have about this much work each; 0 always starts --nj
scores=all  # As for score_trials.py; end a single name with a comma
system=  # The system, if it is not <exp>
tables=  # The folder of the vectors and models, if it is not <exp>
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll"
lists=()
for name in $(scored_sets "$data"); do lists+=("$data/$name/utt2spk"); done
if [[ -z $system$tables ]]; then share_jobs "$job_seconds" "${lists[@]}"; else nj=1; fi

launch_threaded "$exp/log/score.JOB.log" \
  score_sets.py --job="JOB/$nj" --scores="$scores" --tables="${tables:-$exp}" "${system:-$exp}" "$data" "$exp/scores"
show_warnings "$exp/log/score.1.log"
if ((nj > 1)); then
  launch_threaded "$exp/log/gather_scores.log" steps/internal/gather_scores.py "$data" "$exp/scores" "$nj"
  rm "$exp"/scores/*.[0-9]*of[0-9]*.npz
fi

log "scored the trials in $exp/scores"
