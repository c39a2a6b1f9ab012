# Sourced by a recipe's run.sh below its options. The script starts again under sv/recipe/supervisor.py, which settles
# the settings, locks the work directory and knows what is stale. The functions below ask it.
# shellcheck shell=bash disable=SC2034,SC2154
set -euo pipefail

recipe=$(CDPATH='' cd -P -- "$(dirname "$0")" && pwd)
# shellcheck source=path.sh
. "$recipe/path.sh"
# shellcheck source=/dev/null
. "$recipe/cmd.sh"
if [[ ${SV_SUPERVISOR-} != "$PPID "* ]]; then
  "$SV_ROOT/utils/setup.sh"
  train_cmd=${train_cmd-} exec "$SV_ROOT/utils/supervise.py" "$0" "$@"
fi
# shellcheck source=utils/common.sh
. "$SV_ROOT/utils/common.sh"

# The answer is shell code, which sets variables and gives the status.
ask() {
  local _answer _socket=${SV_SUPERVISOR#* }
  echo "$*" >&"$_socket" && IFS= read -r -d '' -u "$_socket" _answer || exit 1
  eval "$_answer"
}
trap 'echo exit >&"${SV_SUPERVISOR#* }"' EXIT

# in_stage <number> <title>: finish the stage before, and say whether this one is to run.
in_stage() { ask stage "$@"; }

# must_train <job>: whether a job of sv/recipe/stamps.py must be done, or an earlier run's result still holds.
must_train() { ask train "$1"; }

# while each <kind>; do ...: go through the parts, and in each through the streams that own a component of this kind.
# Every round sets part, gender and stream, that stream's settings, and its folders: features_dir and ubm_dir or
# input_dir, then extractor_dir, projection_dir and backend_dir.
each() { ask each "$1"; }

# before_copies <command>...: run a command of stage 0 that reads audio of which the run may make noisy copies.
before_copies() { if $noisy_copies; then keeping_audio "$@"; else "$@"; fi; }

# Write data/band, the sample rate that all audio is brought to, once data/train is there.
find_band() { [[ -f data/band ]] || keeping_audio steps/internal/find_band.py "$sample_rate" data/train data/band; }

ask settings
# A recipe may define check_options, to refuse a command line before anything is written.
if ((stage == 0)) && declare -F check_options > /dev/null; then check_options; fi
ask enter
jobs=(--nj "$nj" --cmd "$cmd")
export SV_KEPT_AUDIO=$work/data/.kept  # Until the end of stage 0: see sv/io/audio/kept.py.
running=
