# Option parsing for scripts. An option is declared by a line `name=default  # help` at the left margin, and is given
# as `--name value` or `--name=value`. A true/false option may stand alone. `--config FILE` sources a shell file, over
# which the command line wins. A script's opening comment is its usage text.
# shellcheck shell=bash

option_names=() option_helps=() given_names=() given_values=() arguments=()

# shellcheck source=utils/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# declare_options <script>...: take in the options that these files declare.
declare_options() {
  local file line pattern='^([a-z][a-z0-9_]*)=[^#]* # (.*)$'
  for file in "$@"; do
    while IFS= read -r line; do
      if [[ $line =~ $pattern ]]; then
        option_names+=("${BASH_REMATCH[1]}") option_helps+=("${BASH_REMATCH[2]}")
      fi
    done < "$file"
  done
}

# find_option <name>: set option_index, or fail.
find_option() {
  for option_index in "${!option_names[@]}"; do
    [[ ${option_names[option_index]} != "$1" ]] || return 0
  done
  return 1
}

usage() {
  local i name
  sed -n '2,$ { /^#/!q; s/^# \{0,1\}//p; }' "$0"
  printf '\nOptions:\n'
  for i in "${!option_names[@]}"; do
    name=${option_names[i]}
    printf '  --%-20s %s%s\n' "${name//_/-}" "${option_helps[i]}" "${!name:+ (default ${!name})}"
  done
}

# read_options "$@": fill given_names, given_values and arguments, and assign nothing yet.
read_options() {
  local option name value
  while (($#)); do
    option=${1%%=*} name=${option#--}
    name=${name//-/_}
    case $1 in
      --help | -h) usage >&2 && exit 0 ;;
      --) shift && arguments+=("$@") && return ;;
      --*) [[ $name == config ]] || find_option "$name" || die "unknown option $option; see --help" ;;
      *) arguments+=("$1") && shift && continue ;;
    esac
    if [[ $1 == *=* ]]; then
      value=${1#*=}
    elif [[ ${!name-} =~ ^(true|false)$ && ! ${2-} =~ ^(true|false)$ ]]; then
      value=true
    else
      (($# > 1)) || die "$option needs a value"
      shift
      value=$1
    fi
    shift
    if [[ $name == config ]]; then
      read_config "$value"
    else
      check_value "$name" "$value"
      given_names+=("$name") given_values+=("$value")
    fi
  done
}

# A value must be of the same kind as the option's default.
check_value() {
  local default=${!1} option=--${1//_/-}
  [[ $2 != *$'\n'* ]] || die "$option has a line break in its value"
  [[ $1 != cmd || -n $2 ]] || die "--cmd is empty"
  if [[ $default =~ ^(true|false)$ ]]; then
    [[ $2 =~ ^(true|false)$ ]] || die "$option must be true or false, not '$2'"
  elif [[ $1 == nj ]]; then
    [[ $2 =~ ^[1-9][0-9]{0,4}$ ]] || die "--nj must be a whole number from 1 to 99999, not '$2'"
  elif [[ $default =~ ^[0-9]+$ ]]; then
    [[ $2 =~ ^(0|[1-9][0-9]{0,8})$ ]] || die "$option must be a whole number, not '$2'"
  elif [[ $default =~ ^[0-9]+\.[0-9]+$ ]]; then
    [[ $2 =~ ^-?[0-9]*\.?[0-9]+([eE]-?[0-9]+)?$ ]] || die "$option must be a number, not '$2'"
  fi
}

# What a config file assigns goes in front of the options given so far, so that they win.
read_config() {
  local _name _value _text  # The file may assign any name that starts with a letter.
  [[ -f $1 ]] || die "--config: no such file: $1"
  _text=$(LC_ALL=C sed $'1s/^\xef\xbb\xbf//; s/\r$//' "$1")
  bash -ec "$_text" 2> /dev/null || die "$1 is not a file of name=value lines"
  while IFS= read -r _name; do
    find_option "$_name" || die "$1: unknown setting $_name; see --help"
    _value=$(eval "$_text" && printf '%s' "${!_name}")
    check_value "$_name" "$_value"
    given_names=("$_name" ${given_names[@]+"${given_names[@]}"})
    given_values=("$_value" ${given_values[@]+"${given_values[@]}"})
  done < <(sed -n 's/^[[:space:]]*\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p' <<< "$_text")
}

assign_options() {
  local i
  for ((i = 0; i < ${#given_names[@]}; i++)); do
    printf -v "${given_names[i]}" %s "${given_values[i]}"
  done
}
