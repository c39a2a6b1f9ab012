#!/usr/bin/env bash
# Gather the usable utterances of each role, enrolment set and test set into data directories under <exp>/sets, or
# with gender-dependent models under <exp>/f/sets and <exp>/m/sets. <exp>/parts lists the folders that hold a sets/.
#
# Usage: steps/select_sets.sh [options] <data> <exp>

gender_dependent=false  # Give each gender its own models
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll"
rm -rf "$exp/scores"

launch "$exp/log/select_sets.log" \
  steps/internal/select_sets.py --gender-dependent="$gender_dependent" "$data" "$exp"

log "selected the sets in $exp"
