#!/usr/bin/env bash
# Fit the projection of one stream's back end, such as NAP or LDA, on the run's training vectors.
#
# Usage: steps/train_projection.sh [options] <exp> <stream> <projection-dir>
#  e.g.: steps/train_projection.sh exp svm exp/nap

gender=all  # Whose models to use, if they are gender-dependent
. "$(dirname "$0")/../utils/step.sh"
exp=$1 stream=$2 dir=$3

require_files "$exp/streams.json"
rm -f "$dir/final.mat"
launch_threaded "$dir/log/train.log" train_projection.py --gender="$gender" "$exp" "$stream" "$dir/final.mat"
show_warnings "$dir/log/train.log"

log "trained $dir/final.mat"
