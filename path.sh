# Source this file to put the tools on PATH: . ./path.sh
# shellcheck shell=bash
SV_ROOT=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" > /dev/null && pwd)
export SV_ROOT
export PATH="$SV_ROOT/sv/bin:$SV_ROOT/.venv/bin:$SV_ROOT/utils:$PATH"
export PYTHONPATH="$SV_ROOT${PYTHONPATH:+:$PYTHONPATH}"
export LC_ALL=C
