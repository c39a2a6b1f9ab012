#!/usr/bin/env bash
# Score every test set with the SVMs, then normalise, calibrate, fuse and convert to compound LLRs, into
# <exp>/scores/<test set>/. Every enrolled model is scored on every test, whichever trials are listed.
#
# Usage: steps/score_svms.sh [options] <data> <exp>

norm=tz  # Score normalisation: z, t, tz or zt
calibrate=true  # If false, the compound step takes normalised scores as they are
p_known=0.5  # Prior that an impostor is another enrolled speaker
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$exp/parts"
rm -f "$exp"/scores/*/{svm,anti,fusion}* "$exp/scores/calibrated"

launch_threaded "$exp/log/score_svms.log" \
  steps/internal/score_svm_systems.py --method="$norm" --calibrate="$calibrate" --p-known="$p_known" "$data" "$exp"
show_warnings "$exp/log/score_svms.log"

log "scored the trials in $exp/scores"
