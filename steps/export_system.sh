#!/usr/bin/env bash
# Replace <exp-dir>/system with all that enrolment, verification and search need, in a folder that can be moved.
#
# Usage: steps/export_system.sh [options] <data-dir> <exp-dir>
#  e.g.: steps/export_system.sh data exp

# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$exp/settings" "$exp/parts" "$exp/scores/calibrated"
rm -rf "$exp/system.new" "$exp"/.system.*.incomplete

launch "$exp/log/export_system.log" steps/internal/export_system.py "$data" "$exp" "$exp/system.new"
show_warnings "$exp/log/export_system.log"
rm -rf "$exp/system"

[[ -d $exp/system.new ]] || exit 0
mv "$exp/system.new" "$exp/system"
log "wrote $exp/system, for enroll_speaker.py and index_recordings.py"
