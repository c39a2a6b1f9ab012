# Sourced by a recipe's run.sh below its options. Settles the settings, locks the work directory and moves into it,
# and gives `in_stage`. A setting comes from, in rising order: its default, the preset, what earlier runs in this work
# directory were given, and the command line. An option whose help starts with DIR: or FILE: names one that exists.
# shellcheck shell=bash
set -euo pipefail

stage=0  # Run from this stage on
stop_stage=8  # Stop after this stage
nj=2  # Number of parallel jobs
work=  # Folder that holds data/ and exp/; by default the recipe's own

recipe=$(CDPATH='' cd -P -- "$(dirname "$0")" && pwd)
# shellcheck source=path.sh
. "$recipe/path.sh"
# shellcheck source=utils/parse_options.sh
. "$SV_ROOT/utils/parse_options.sh"
# shellcheck source=steps/settings.sh
. "$SV_ROOT/steps/settings.sh"
# shellcheck source=/dev/null
. "$recipe/cmd.sh"
cmd=${train_cmd:-run.py}  # Job launcher with its options, such as "slurm.py --mem 4G"

names_path() { find_option "$1" && [[ ${option_helps[option_index]} =~ ^(DIR|FILE): ]]; }
is_recipe_option() { find_option "$1" && [[ ${option_files[option_index]} == "$0" ]]; }

# The run will leave the current directory, so paths given on the command line become absolute.
resolve_paths() {
  local i name value
  for ((i = 0; i < ${#given_names[@]}; i++)); do
    name=${given_names[i]} value=${given_values[i]}
    if [[ -n $value ]] && names_path "$name"; then
      [[ $value != *$'\t'* ]] || die "--${name//_/-} has a tab in its path; rename it"
      if [[ ${option_helps[option_index]} == DIR:* ]]; then
        given_values[i]=$(CDPATH='' cd -P -- "$value" 2> /dev/null && pwd) || die "--${name//_/-}: no such folder: $value"
      else
        [[ -f $value ]] || die "--${name//_/-}: no such file: $value"
        given_values[i]=$(CDPATH='' cd -P -- "$(dirname -- "$value")" && pwd)/${value##*/}
      fi
    elif [[ $name == cmd && ${value%% *} =~ ^[^/].*/ && ! -e $recipe/${value%% *} ]]; then
      given_values[i]=$PWD/$value
    fi
  done
}

# Put what earlier runs were given in front of this command line. Naming a corpus ends a demo, and forgets it.
recall_options() {
  local name value corpus_given=false was_demo=false
  [[ -f $work/exp/options ]] || return 0
  for name in ${given_names[@]+"${given_names[@]}"}; do
    if is_recipe_option "$name" && names_path "$name" && [[ $name != noise ]]; then corpus_given=true; fi
  done
  if grep -qx 'demo true' "$work/exp/options"; then was_demo=true; fi
  if [[ ${demo-} == true && $was_demo == false && -e $work/data ]]; then
    die "$work holds a run on a real corpus, which --demo would overwrite; give another --work"
  fi
  [[ $was_demo == false || $corpus_given == false || ${demo-} == true ]] || return 0
  while IFS= read -r value; do
    name=${value%% *}
    find_option "$name" || die "$work/exp/options has --${name//_/-}, so another recipe ran there; give another --work"
    given_names=("$name" ${given_names[@]+"${given_names[@]}"})
    given_values=("${value#* }" ${given_values[@]+"${given_values[@]}"})
  done < "$work/exp/options"
}

load_preset() {
  local known
  if [[ ! -f $SV_ROOT/conf/$1.preset ]]; then
    known=$(cd "$SV_ROOT/conf" && echo *.preset)
    die "no preset '$1' in conf/; there are: ${known//.preset/}"
  fi
  # shellcheck source=/dev/null
  . "$SV_ROOT/conf/$1.preset"
}

# Stage 0 replaces data/, so that may hold only what data/.made lists. The list is empty while the stage runs.
refuse_foreign_data() {
  local entry
  [[ ! -f $work/data/.made || -s $work/data/.made ]] || return 0
  while IFS= read -r entry; do
    grep -qsxF -- "$entry" "$work/data/.made" ||
      die "$work/data/$entry was not made by this recipe, and stage 0 would remove it; move it, or give another --work"
  done < <(ls -A "$work/data/" 2> /dev/null)
}

list_own_data() { [[ ! -f data/.made ]] || ls -A data/ > data/.made; }

refuse_inputs_among_outputs() {
  local name
  for name in "${option_names[@]}"; do
    if names_path "$name" && [[ ${!name}/ == "$work"/data/* || ${!name}/ == "$work"/exp/* ]]; then
      die "--${name//_/-} is in $work/data or exp, which the run overwrites; move it, or give another --work"
    fi
  done
}

enter_work_directory() {
  local name
  if [[ ! -d $work/exp/stages && -n $(ls -A "$work/exp/" 2> /dev/null) ]]; then
    die "$work/exp was not made by this recipe, which would overwrite it; give another --work"
  fi
  if ((stage == 0)) || [[ ! -d $work/exp/stages ]]; then refuse_foreign_data; fi
  for name in steps utils local; do
    [[ -L $work/$name && -d $work/exp/stages || ! -e $work/$name || $work/$name -ef $SV_ROOT/$name ]] ||
      die "$work has its own $name/, so it belongs to something else; give another --work"
  done
  { mkdir -p "$work/exp/stages" && cd -P "$work"; } 2> /dev/null || die "cannot write in $work"
  work=$PWD
  refuse_inputs_among_outputs
  "$SV_ROOT/utils/setup.sh"
  exec 9>> exp/stages/lock
  python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2> /dev/null ||
    die "another run is using $work; wait for it, or give another --work"
  find exp/ -name '.*.partial' -delete  # Left by a run that was killed.
  for name in steps utils local conf; do
    if [[ ! $name -ef $SV_ROOT/$name && (-L $name || ! -e $name) ]]; then ln -sfn "$SV_ROOT/$name" "$name"; fi
  done
  if [[ ! -e path.sh ]] || grep -q '^# For cluster jobs' path.sh; then
    printf '# For cluster jobs, which source this file.\n. %q\n' "$recipe/path.sh" > path.sh
  fi
}

# Lines of stage, name, value and any path. A shared setting's help names its stage; a recipe's own belongs to stage 0.
list_settings() {
  local i name first path
  for i in "${!option_names[@]}"; do
    name=${option_names[i]} first=0 path=
    if [[ ${option_helps[i]} =~ \[stage\ ([0-9])\]$ ]]; then
      first=${BASH_REMATCH[1]}
    elif [[ ${option_files[i]} != "$0" || $name == preset ]]; then
      continue
    fi
    if names_path "$name"; then path=${!name}; fi
    printf '%s\t%s\t%s\t%s\n' "$first" "${name//_/-}" "${!name}" "$path"
  done
}

record_settings() {
  local name file
  for name in ${given_names[@]+"${given_names[@]}"}; do
    [[ $name =~ ^(stage|stop_stage|work)$ ]] || printf '%s %s\n' "$name" "${!name}"
  done | sort -u > exp/options.partial
  mv exp/options.partial exp/options
  { printf 'recipe %s\npreset %s\n' "${recipe##*/}" "${preset:?}" && list_settings | cut -f 2,3 | tr '\t' ' '; } > exp/settings
  rm -rf exp/conf && mkdir exp/conf
  list_settings | grep -v '^0' | cut -f 2,4 | while IFS=$'\t' read -r name file; do
    [[ -z $file || -f $file ]] || die "--$name: no such file: $file"
    [[ -z $file ]] || cp "$file" "exp/conf/$name.conf"
  done
}

running='' started=0

finish_stage() {
  [[ -n $running ]] || return 0
  if ((running == 0)); then  # Nothing that was computed from the old data directories holds any longer.
    list_own_data || exit
    rm -rf exp/{anchors,anchors_mismatched,calibration,f,gmm,log,m,mfcc,nap,old_data,parts,results,scores,sets} \
      exp/{stream_2,supervectors,svm,ubm} || exit
    rm -f exp/stages/*.json
  fi
  list_settings | steps/internal/stamp_stages.py "$running" || exit
  log "stage $running took $((SECONDS - started)) s"
  running=
}

# in_stage <number> <title>: finish the stage before, and say whether this one is to run. As it is called by
# `if`, nothing here exits by itself on an error.
in_stage() {
  finish_stage
  (($1 >= stage && $1 <= stop_stage)) || return 1
  log "stage $1: $2"
  running=$1 started=$SECONDS
  if (($1 > 0)); then
    rm -rf "exp/stages/$1.json" exp/results || exit
  elif [[ -d data && ! -d exp/old_data && -f exp/stages/0.json ]]; then
    mv data exp/old_data && mv exp/stages/0.json exp/old_data/ || exit
  fi
  (($1 > 0)) || { rm -rf data && mkdir data && : > data/.made; } || exit
}

# A stage 0 that fails, on a mistyped list say, leaves the run before it whole.
on_exit() {
  local status=$?
  if [[ $running == 0 && -f exp/old_data/0.json ]]; then
    rm -rf data && mv exp/old_data data && mv data/0.json exp/stages/
  elif [[ $running == 0 ]]; then
    list_own_data
  fi
  [[ -z $running ]] || log "stage $running did not finish; continue with --stage $running"
  exit "$status"
}

declare_options "$0" "$SV_ROOT/utils/recipe.sh" "$SV_ROOT/steps/settings.sh"
: "${preset:?the recipe must set it}"
case " $* " in *" --help "* | *" -h "*) load_preset "$preset" ;; esac
read_options "$@"
((${#arguments[@]} == 0)) || die "unexpected argument '${arguments[0]}'; see --help"
resolve_paths
assign_options
work=${work:-$recipe}
# shellcheck disable=SC2034
started_in=$PWD
[[ $work == /* ]] || work=$PWD/$work
((stage <= stop_stage && stage <= 8)) || die "stages go from 0 to 8, and --stage cannot be after --stop-stage"
((stop_stage <= 8)) || stop_stage=8
last_stage=$stop_stage folder=$work
recall_options
assign_options
load_preset "$preset"
if [[ ${demo-} == true ]]; then load_preset "$preset-demo"; fi
assign_options
work=$folder stop_stage=$last_stage

[[ $norm =~ ^(z|t|tz|zt)$ ]] || die "--norm must be z, t, tz or zt, not '$norm'"

# A recipe may define check_options, to refuse a command line before anything is written.
if ((stage == 0)) && declare -F check_options > /dev/null; then check_options; fi
enter_work_directory
list_settings | steps/internal/stamp_stages.py "$stage" "$stop_stage"
record_settings
# shellcheck disable=SC2034
jobs=(--nj "$nj" --cmd "$cmd")
trap on_exit EXIT
