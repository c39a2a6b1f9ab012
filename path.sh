# Source this file to put the tools on PATH: . ./path.sh
# shellcheck shell=bash
SV_ROOT=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" > /dev/null && pwd)
export SV_ROOT LC_ALL=C
case $PATH in
  "$SV_ROOT/sv/bin:"*) ;;
  *) export PATH="$SV_ROOT/sv/bin:$SV_ROOT/.venv/bin:$SV_ROOT/utils:$PATH" PYTHONPATH="$SV_ROOT${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
