#!/usr/bin/env bash
# Fit one stream's back end on the training vectors, and enrol its T-norm cohort.
#
# Usage: steps/train_backend.sh [options] <exp> <stream> <backend-dir>
#  e.g.: steps/train_backend.sh exp svm exp/svm

gender=all  # Whose models to use, if they are gender-dependent
. "$(dirname "$0")/../utils/step.sh"
exp=$1 stream=$2 dir=$3

require_files "$exp/streams.json"
launch_threaded "$dir/log/train.log" train_backend.py --gender="$gender" "$exp" "$stream" "$dir"
show_warnings "$dir/log/train.log"

log "trained $dir"
