#!/usr/bin/env bash
# Kaldi's names for the data directory tools are links to this file: fix_data_dir.sh runs sv/bin/fix_data_dir.py.
. "$(dirname -- "$0")/../path.sh"
name=${0##*/}
exec "${name%.*}.py" "$@"
