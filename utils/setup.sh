#!/usr/bin/env bash
# Create the Python environment in .venv, unless it is there and up to date. Needs only python3 and pip.
#
# Usage: utils/setup.sh [test|neural]     Also add what the tests, or the pretrained networks, need.
set -euo pipefail
cd -P "$(dirname "$0")/.."
[[ -f pyproject.toml ]] || exit 0  # A working copy made from the installed package uses that package.

stamp=.venv/installed${1:+-$1}
wanted="$PWD $(cksum < pyproject.toml)"
ready() { [[ -x .venv/bin/python3 && $(cat "$stamp" 2> /dev/null) == "$wanted" ]]; }
ready && exit 0

fail() {
  echo "ERROR (setup.sh) $*" >&2
  exit 1
}
python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "python3 must be Python 3.10 or later"
exec 8> .venv.lock
python3 -c 'import fcntl; fcntl.flock(8, fcntl.LOCK_EX)'
ready && exit 0

echo "Installing the Python packages into $PWD/.venv; this happens once" >&2
# An environment does not survive a move of its folder.
if ! .venv/bin/python3 -m pip --version &> /dev/null || [[ -f .venv/installed && $(< .venv/installed) != "$PWD "* ]]; then
  [[ ! -L .venv ]] ||
    fail ".venv is a link to $(readlink .venv), which is not this folder's environment and would be emptied; remove the link"
  python=$(python3 -c 'import os, sys; print(os.path.realpath(sys.executable))')
  "$python" -m venv --clear .venv || fail "python3 cannot make an environment; on Debian, install python3-venv"
fi
.venv/bin/python3 -m pip install --quiet --editable ".${1:+[$1]}" >&2 || fail "pip failed; see above"
echo "$wanted" | tee .venv/installed > "$stamp"
