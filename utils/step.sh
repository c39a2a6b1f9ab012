# Sourced by a step below its options. Parses them, checks the argument count against the `Usage:` line (a `...` there
# allows more), and leaves the arguments in $1, $2 and so on.
# A step runs from a recipe or work directory, which has a link to steps/.
# shellcheck shell=bash
set -euo pipefail

nj=2  # Number of parallel jobs
cmd=run.py  # Job launcher, with its options

. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"
. "$SV_ROOT/utils/parse_options.sh"

# launch [JOB=1:n] <log> <command>...
launch() {
  [[ " $* " != *" steps/internal/"* || -d steps/internal ]] || die "run this in a recipe's or work directory"
  $cmd "$@"
}

# internal <program> <argument>...: run a program of steps/internal here, as arranging lists is not worth a job.
internal() { "$SV_ROOT/steps/internal/$1" "${@:2}"; }

# launch_threaded <log> <tool> <argument>...: run $nj jobs if the log's name ends in .JOB.log, and otherwise one. A
# single job gets --nj threads, but no more than the 4 that any node has.
launch_threaded() {
  local threads=$((requested_nj < 4 ? requested_nj : 4)) range=()
  if [[ $1 == *.JOB.log ]]; then
    range=(JOB=1:"$nj")
    ((nj == 1)) || threads=1
  fi
  launch --num-threads "$threads" ${range[@]+"${range[@]}"} "$1" "$2" --num-threads="$threads" "${@:3}"
}

# share_jobs <seconds> <utt2spk>...: set `useful` to the number of jobs that would have so many seconds of work each,
# at a rough 250 utterances a second, and nj to that or to --nj, whichever is less.
share_jobs() {
  useful=$(($1 ? 1 + ($(cat -- "${@:2}" | wc -l) - 1) / (250 * $1) : 99999))
  nj=$((useful < requested_nj ? useful : requested_nj))
}

# has_little_speech <data-dir>: whether it is known to have under 8 hours. One job then runs all the iterations of EM,
# since starting jobs for each would take longer than their work.
has_little_speech() {
  [[ -f $1/utt2num_voiced ]] && awk '{ frames += $2 } END { exit (frames / 100 >= 8 * 3600) }' "$1/utt2num_voiced"
}

# em_files <dir> <suffix> <iterations>: set `models` to the files that EM goes through, and `sums` to those of its jobs.
em_files() {
  local number
  [[ $3 =~ ^(0|[1-9][0-9]*)$ ]] || die "--num-iters must be a whole number, not '$3'"
  models=() sums=()
  for ((number = 0; number < $3; number++)); do models+=("$1/em/$number.$2"); done
  models+=("$1/final.$2")
  for ((number = 1; number <= nj; number++)); do sums+=("$1/em/$number.acc"); done
  mkdir -p "$1/em"
}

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

# cap_jobs <table>...: set nj to --nj, or to the tables' number of lines if that is less.
cap_jobs() {
  local lines
  lines=$(cat -- "$@" | grep -c .) || die "$1 is empty"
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

# finish_test_copies <data-dir> <data-dir-out>...: make test sets of those jobs' wav.JOB.scp.
finish_test_copies() {
  local out
  for out in "${@:2}"; do merge_jobs "$out/audio/wav.JOB.scp" "$out/audio/wav.scp"; done
  internal derive_test_set.py "$@"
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

parse_options "$@"
requested_nj=$nj
synopsis=$(grep -m 1 '^# Usage:' "$0")
expected=${synopsis//[^<]/}
if ((${#arguments[@]} < ${#expected})) || [[ ${#arguments[@]} -gt ${#expected} && $synopsis != *...* ]]; then
  usage >&2
  exit 1
fi
echo_command "$@"
set -- "${arguments[@]}"
