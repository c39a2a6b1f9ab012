#!/usr/bin/env bash
# Evaluate every system on every test set. Prints the results table, and writes the tables, DET plots and index.html
# to <exp-dir>/results. The report before it is replaced only once the new one is complete.
#
# Usage: steps/report.sh [options] <data-dir> <exp-dir>
#  e.g.: steps/report.sh data exp

# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll"
[[ -d $exp/scores ]] || die "no such directory: $exp/scores"

launch "$exp/log/report.log" steps/internal/make_report.py "$data" "$exp" "$exp/results"
cat "$exp/results/results.txt"

log "wrote $exp/results/index.html"
