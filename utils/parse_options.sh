# Option parsing for steps. An option is declared by a line `name=default  # help` at the left margin, and is given
# as `--name value` or `--name=value`. A true/false option may stand alone. `--config FILE` reads name=value lines,
# over which the command line wins. Values stay text. A script's opening comment is its usage text.
# shellcheck shell=bash

. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

declarations=$(grep -hE '^[a-z][a-z0-9_]*=[^#]* # ' "$0" "$SV_ROOT/utils/step.sh")

usage() {
  local name default help
  sed -n '2,$ { /^#/!q; s/^# \{0,1\}//p; }' "$0"
  printf '\nOptions:\n'
  while read -r name _ help; do
    default=${name#*=} name=${name%%=*}
    printf '  --%-20s %s%s\n' "${name//_/-}" "$help" "${default:+ (default $default)}"
  done <<< "$declarations"
}

is_option() { [[ $'\n'$declarations == *$'\n'"$1="* ]]; }

# set_option <name> <value>: the value must be of the same kind as the option's default.
set_option() {
  local option=--${1//_/-} pattern=$'\n'"$1=([^ ]*)" default
  [[ $'\n'$declarations =~ $pattern ]] && default=${BASH_REMATCH[1]}
  [[ $2 != *$'\n'* ]] || die "$option has a line break in its value"
  [[ $1 != cmd || -n $2 ]] || die "--cmd is empty"
  if [[ $default =~ ^(true|false)$ ]]; then
    [[ $2 =~ ^(true|false)$ ]] || die "$option must be true or false, not '$2'"
  elif [[ $1 == nj ]]; then
    [[ $2 =~ ^[1-9][0-9]{0,4}$ ]] || die "--nj must be a whole number from 1 to 99999, not '$2'"
  elif [[ $default =~ ^[0-9]+$ ]]; then
    [[ $2 =~ ^(0|[1-9][0-9]{0,8})$ ]] || die "$option must be a whole number, not '$2'"
  fi
  printf -v "$1" %s "$2"
}

# A value in a config file may stand in quotes, and a comment may follow it.
read_config() {
  local line pattern=$'^[ \t]*([A-Za-z0-9_]+)=(\'([^\']*)\'|"([^"$`]*)"|([^ \t\'"$`]*))([ \t]+(#.*)?)?$'
  [[ -f $1 ]] || die "--config: no such file: $1"
  while IFS= read -r line || [[ -n $line ]]; do
    [[ ! $line =~ ^[[:space:]]*(#|$) ]] || continue
    [[ $line =~ $pattern ]] || die "$1 is not a file of plain name=value lines: $line"
    is_option "${BASH_REMATCH[1]}" || die "$1: unknown setting ${BASH_REMATCH[1]}; see --help"
    set_option "${BASH_REMATCH[1]}" "${BASH_REMATCH[3]}${BASH_REMATCH[4]}${BASH_REMATCH[5]}"
  done < <(sed $'1s/^\xef\xbb\xbf//; s/\r$//' "$1")
}

# parse_options "$@": set the options' variables, and leave the other words in `arguments`.
parse_options() {
  local _name _value _given=()  # No option starts with an underscore, so these hide none.
  arguments=()
  while (($#)); do
    _name=${1%%=*} _name=${_name#--} _name=${_name//-/_}
    case $1 in
      --help | -h) usage >&2 && exit 0 ;;
      --) shift && arguments+=("$@") && break ;;
      --*) [[ $_name == config ]] || is_option "$_name" || die "unknown option ${1%%=*}; see --help" ;;
      *) arguments+=("$1") && shift && continue ;;
    esac
    if [[ $1 == *=* ]]; then
      _value=${1#*=}
    elif [[ ${!_name-} =~ ^(true|false)$ && ! ${2-} =~ ^(true|false)$ ]]; then
      _value=true
    else
      (($# > 1)) || die "$1 needs a value"
      shift
      _value=$1
    fi
    shift
    if [[ $_name == config ]]; then read_config "$_value"; else _given+=("$_name=$_value"); fi
  done
  for _value in ${_given[@]+"${_given[@]}"}; do set_option "${_value%%=*}" "${_value#*=}"; done
}
