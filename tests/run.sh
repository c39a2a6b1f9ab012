#!/usr/bin/env bash
# Lint, type-check and test, creating the Python environment first if it is missing. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
utils/setup.sh test
. ./path.sh
unset PYTHONDONTWRITEBYTECODE  # The tests start thousands of tools, which would each compile the package again.

ruff check
ruff format --check --quiet
mypy
shellcheck .ci/run path.sh {egs/*,steps,tests,utils}/*.sh
pytest -q -n auto --maxprocesses 8 --dist loadfile "$@"
