# Sourced by a step below its options. Parses them, checks the argument count against the `Usage:` line (a `...` there
# allows more), and leaves the arguments in $1, $2 and so on.
# A step runs from a recipe or work directory, which has a link to steps/.
# shellcheck shell=bash
set -euo pipefail

nj=2  # Number of parallel jobs
cmd=run.py  # Job launcher, with its options

# shellcheck source=path.sh
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"
# shellcheck source=utils/parse_options.sh
. "$SV_ROOT/utils/parse_options.sh"

# launch [JOB=1:n] <log> <command>...
launch() {
  [[ " $* " != *" steps/internal/"* || -d steps/internal ]] || die "run this in a recipe's or work directory"
  $cmd "$@"
}

# launch_threaded <log> <tool> <argument>...: one job with --nj threads, but no more than the 4 that any node has.
launch_threaded() {
  nj=1 launch_planned "$@"
}

# launch_planned <log> <tool> <argument>...: run $nj jobs, with the memory that `plan` has found. A single job gets
# threads. JOB is the job's number.
launch_planned() {
  local threads=$((nj > 1 ? 1 : requested_nj < 4 ? requested_nj : 4)) options=() given=0
  if [[ $cmd =~ .*--mem[=\ ]+([0-9]+)([GgTt]?) ]]; then  # Slurm takes a bare number as megabytes.
    given=$((10#${BASH_REMATCH[1]}))
    case ${BASH_REMATCH[2]} in [Tt]) given=$((given * 1024)) ;; '') given=$((given / 1024)) ;; esac
  fi
  options+=(--num-threads "$threads")
  ((gigabytes <= given)) || options+=(--mem "${gigabytes}G")
  [[ $1 != *.JOB.log ]] || options+=(JOB=1:"$nj")
  launch "${options[@]}" "$1" "$2" --num-threads="$threads" "${@:3}"
}

# plan <utterances> <task> <argument>...: for a task of plan_jobs.py, set `gigabytes` to the memory of a job, `useful`
# to the number of jobs that would have --job-seconds of work each, and nj to that or to --nj, whichever is less.
# A task on few utterances is one job, and is not worth measuring.
plan() {
  local answer='0 0' least=${job_seconds:-1}
  (($1 <= 5000)) || answer=$("$SV_ROOT/steps/internal/plan_jobs.py" "${@:2}")
  gigabytes=${answer#* }
  if ((least == 0)); then useful=99999; else useful=$((${answer% *} / least)); fi
  nj=$((useful < 1 ? 1 : useful < requested_nj ? useful : requested_nj))
}

count_lines() { cat -- "$@" | wc -l; }

# count_training <exp> <gender>: the number of utterances that train the back ends of `f`, `m` or `all`.
count_training() { count_lines "$1/${2#all}/sets/train/utt2spk"; }

# show_warnings <log>: repeat what a job chose or left out.
show_warnings() { sed -n 's/^WARNING ([^ ]*) /WARNING: /p' "$1" >&2; }

# echo_command <argument>...: the step's command line, quoted so that it can be run again.
echo_command() {
  local word line=$0
  for word in "$@"; do
    [[ $word =~ ^[[:alnum:]_./:,=+@%-]+$ ]] || printf -v word %q "$word"
    line+=" $word"
  done
  printf '%s\n' "$line" >&2
}

require_files() {
  local file
  for file in "$@"; do
    [[ -f $file ]] || die "no such file: $file"
  done
}

# cap_jobs <table>: set nj to --nj, or to the table's number of lines if that is less.
cap_jobs() {
  local lines
  lines=$(grep -c . "$1") || die "$1 is empty"
  nj=$requested_nj
  if ((lines < nj)); then
    log "using $lines jobs, not $nj, as $1 has no more lines"
    nj=$lines
  fi
}

# cap_audio_jobs <data-dir>: cap the jobs by its utterances, and set `segments` to its segments file or to nothing.
cap_audio_jobs() {
  segments=
  [[ ! -f $1/segments ]] || segments=$1/segments
  cap_jobs "${segments:-$1/wav.scp}"
}

# merge_jobs <pattern with JOB> <output>: join by job number, so files left by a wider run stay out.
merge_jobs() {
  local job
  for ((job = 1; job <= nj; job++)); do
    cat "${1%JOB*}$job${1##*JOB}"
  done > "$2.partial"
  mv "$2.partial" "$2"
}

# begin_test_copy <data-dir> <data-dir-out>: prepare for jobs that write a test set's altered audio to <out>/audio.
begin_test_copy() {
  require_files "$1/wav.scp"
  [[ ! $2 -ef $1 ]] || die "the copy needs a directory of its own"
  cap_audio_jobs "$1"
  mkdir -p "$2/audio"
}

# finish_test_copy <data-dir> <data-dir-out>: make a test set of those jobs' wav.JOB.scp.
finish_test_copy() {
  merge_jobs "$2/audio/wav.JOB.scp" "$2/audio/wav.scp"
  launch "$2/audio/log/derive.log" steps/internal/derive_test_set.py "$1" "$2/audio/wav.scp" "$2"
}

# model_input <data-dir> <ubm-dir>: the options that turn a directory's features into what that UBM takes.
# shellcheck disable=SC2034
model_input() {
  require_files "$1/feats.scp"
  cap_jobs "$1/feats.scp"
  input=(--job="JOB/$nj" --max-skipped=0 --postprocess="$2/postprocess.conf")
  [[ ! -f $1/vad.scp ]] || input+=(--vad="scp:$1/vad.scp")
}

# write_table <data-dir> <ubm-dir> <prefix> <tool>...: run a tool from features to a table in jobs, giving <prefix>.scp.
write_table() {
  model_input "$1" "$2"
  rm -f "$3".{scp,[0-9]*}
  launch JOB=1:"$nj" "${3%/*}/log/${3##*/}.JOB.log" \
    "${@:4}" "${input[@]}" "scp:$1/feats.scp" "ark,scp:$3.JOB.ark,$3.JOB.scp"
  merge_jobs "$3.JOB.scp" "$3.scp"
}

# band_of <data-dir> <default>: the sample rate that a run brings all its audio to.
band_of() { cat "$1/../band" 2> /dev/null || echo "$2"; }

# pass_on --name=value...: set `passed` to those of these options that have a value. For the rest, the tool's default
# holds.
pass_on() {
  local option
  passed=(--verbose=0)  # Old versions of bash cannot expand an empty array.
  for option in "$@"; do
    [[ -z ${option#*=} ]] || passed+=("$option")
  done
}

gigabytes=0
declare_options "$0" "$SV_ROOT/utils/step.sh"
read_options "$@"
assign_options
requested_nj=$nj
synopsis=$(grep -m 1 '^# Usage:' "$0")
expected=${synopsis//[^<]/}
if ((${#arguments[@]} < ${#expected})) || [[ ${#arguments[@]} -gt ${#expected} && $synopsis != *...* ]]; then
  usage >&2
  exit 1
fi
echo_command "$@"
set -- "${arguments[@]}"
