#!/usr/bin/env bash
# Copy all that scoring, enrolment and search need to <exp-dir>/system, a folder that can be moved. A different system
# that was there is kept in <exp-dir>/systems.
#
# Usage: steps/export_system.sh [options] <data-dir> <exp-dir>
#  e.g.: steps/export_system.sh data exp

. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$exp/streams.json"
launch "$exp/log/export_system.log" steps/internal/export_system.py "$data" "$exp"
show_warnings "$exp/log/export_system.log"

[[ ! -d $exp/system ]] || log "wrote $exp/system, for enroll_speaker.py, score_trials.py and index_recordings.py"
