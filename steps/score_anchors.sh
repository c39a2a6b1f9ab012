#!/usr/bin/env bash
# Score every test set by the Euclidean, angular, correlation and rank metrics, into <exp>/scores/<test set>/anchor_*.
#
# Usage: steps/score_anchors.sh [options] <data> <exp>

# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$exp/parts"
cap_jobs "$data/test2enroll" 2> /dev/null
rm -f "$exp"/scores/*/anchor_*

launch JOB=1:"$nj" "$exp/log/score_anchors.JOB.log" \
  steps/internal/score_anchor_systems.py --job="JOB/$nj" "$data" "$exp"

log "scored the trials in $exp/scores"
