#!/usr/bin/env bash
# Compute one stream's vectors of the training speech in simulated recording conditions, as <dir>/conditions.scp.
#
# Usage: steps/simulate_conditions.sh [options] <exp> <stream> <training-data-dir> <dir>
#  e.g.: steps/simulate_conditions.sh exp neural_compensated data/train exp/conditions

gender=all  # Whose models to use, if they are gender-dependent
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
exp=$1 stream=$2 data=$3 prefix=$4/conditions

require_files "$exp/streams.json" "$data/wav.scp"
cap_audio_jobs "$data"
rm -f "$prefix".{scp,[0-9]*}

launch JOB=1:"$nj" "$4/log/conditions.JOB.log" simulate_conditions.py --gender="$gender" --job="JOB/$nj" \
  "$exp" "$stream" "$data" "ark,scp:$prefix.JOB.ark,$prefix.JOB.scp"
merge_jobs "$prefix.JOB.scp" "$prefix.scp"

log "$prefix.scp has $(grep -c . "$prefix.scp") pieces of speech"
