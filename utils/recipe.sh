# Sourced by a recipe's run.sh below its options. It hands the command line to sv/recipe/supervisor.py, which locks the
# work directory, decides what is stale, and starts run.sh again for each stage that is to run. Its arguments are then
# the settings, as name=value. Among them, `running` is the stage, and `training` lists what cannot be reused.
# shellcheck shell=bash disable=SC2034,SC2154
set -euo pipefail

recipe=$(CDPATH='' cd -P -- "$(dirname "$0")" && pwd)
# shellcheck source=path.sh
. "$recipe/path.sh"
# shellcheck source=/dev/null
. "$recipe/cmd.sh"
if [[ ${SV_SUPERVISOR-} != "$PPID" ]]; then
  "$SV_ROOT/utils/setup.sh"
  train_cmd=${train_cmd-} exec "$SV_ROOT/utils/supervise.py" "$0" "$@"
fi
# shellcheck source=utils/common.sh
. "$SV_ROOT/utils/common.sh"

# assign <name=value>: set a variable. The value stays text.
assign() { IFS= read -r "${1%%=*}" <<< "${1#*=}"; }

# in_stage <number> <title>: whether this is the stage to run.
in_stage() { [[ $running == "$1" ]]; }

# must_train <job>: whether a job of sv/recipe/stamps.py must be done, or an earlier run's result still holds.
must_train() { [[ " $training " == *" $1 "* ]]; }

# while each <kind>; do ...: go through the [kind] sections of exp/plan, and set the variables that each one lists.
# A gender that has no trials has no sets, and is passed over.
each() {
  local line
  $is_in_plan || exec 9< exp/plan
  is_in_plan=true
  while read -r -u 9 line; do
    [[ $line == "[$1]" ]] || continue
    while IFS= read -r -u 9 line && [[ -n $line ]]; do assign "$line"; done
    if [[ $gender == all || -d $part/sets ]]; then return 0; fi
  done
  is_in_plan=false
  return 1
}

# Write data/band, the sample rate that all audio is brought to, once data/train is there.
find_band() { [[ -f data/band ]] || steps/internal/find_band.py "$sample_rate" data/train data/band; }

for setting in "$@"; do assign "$setting"; done
jobs=(--nj "$nj" --cmd "$cmd")
is_in_plan=false

# A recipe may define check_options, to refuse a command line before anything is written.
if [[ $running == check ]]; then
  if declare -F check_options > /dev/null; then check_options; fi
  exit 0
fi
