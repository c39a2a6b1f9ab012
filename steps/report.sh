#!/usr/bin/env bash
# Evaluate every system on every test set. Prints the results table, and replaces <exp-dir>/results with the tables,
# DET plots and index.html.
#
# Usage: steps/report.sh [options] <data-dir> <exp-dir>
#  e.g.: steps/report.sh data exp

# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll"
[[ -d $exp/scores ]] || die "no such directory: $exp/scores"
rm -rf "$exp/results"

launch "$exp/log/report.log" steps/internal/make_report.py "$data" "$exp" "$exp/results"
cat "$exp/results/results.txt"

log "wrote $exp/results/index.html"
