#!/bin/sh
# Makes its own environment, then runs ruff, mypy and pytest. Arguments go to pytest.
# EXTRAS names further extras to install and so to test, as in EXTRAS=transformers,ray.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv-test/bin/python ] || python3 -m venv .venv-test
. .venv-test/bin/activate
pip install --quiet uv
uv pip install --quiet --compile-bytecode --editable ".[dev,datasets${EXTRAS:+,$EXTRAS}]"
ruff check .
ruff format --check .
mypy
# Numba's cache misses a change in a called function's file, so it is keyed by all the kernels.
kernels=$(cat spacy_da/crf/*.py | cksum | cut -d ' ' -f 1)
export NUMBA_CACHE_DIR="$PWD/.venv-test/numba/$kernels" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
pytest --quiet --numprocesses 2 --dist loadfile "$@"
