#!/usr/bin/env bash
# Divide the background speakers into folds, and write the lists of each to <calibration-dir>/fold<n>.
#
# Usage: steps/make_folds.sh [options] <sets-dir> <calibration-dir>
#  e.g.: steps/make_folds.sh exp/sets exp/calibration

num_folds=  # Number of folds; 0 makes none
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
sets=$1 dir=$2

require_files "$sets/test2enroll"
rm -rf "$dir"/fold*
pass_on --num-folds="$num_folds"

launch "$dir/log/folds.log" \
  steps/internal/make_folds.py "${passed[@]}" "$sets" "$dir"
show_warnings "$dir/log/folds.log"
