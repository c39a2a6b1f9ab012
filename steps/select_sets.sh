#!/usr/bin/env bash
# Gather the usable utterances of each role, enrolment set and test set into data directories under <exp>/sets, or
# with gender-dependent models under <exp>/f/sets and <exp>/m/sets. <exp>/parts lists the folders that hold a sets/.
# The vectors and models of the sets that were there before are removed.
#
# Usage: steps/select_sets.sh [options] <data> <exp>

gender_dependent=  # true gives each gender its own models
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 exp=$2

require_files "$data/test2enroll" "$exp/streams.json"
pass_on --gender-dependent="$gender_dependent"

launch "$exp/log/select_sets.log" \
  steps/internal/select_sets.py "${passed[@]}" "$data" "$exp"

log "selected the sets in $exp"
