#!/bin/sh
# Makes its own environment, then runs ruff, mypy, MkDocs and pytest. Arguments go to pytest.
#   EXTRAS  further extras to install and so to test, as in EXTRAS=transformers,ray, or all
#   TORCH   a requirement for torch, which pip installs first, since uv ignores pip's settings
#   VENV    the environment's folder
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv-test}
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
. "$venv/bin/activate"
pip install --quiet uv ${TORCH:+"$TORCH"}
if [ "${EXTRAS:-}" = all ]; then
    uv pip install --quiet --compile-bytecode --editable . --requirement pyproject.toml --all-extras
else
    uv pip install --quiet --compile-bytecode --editable ".[dev,datasets${EXTRAS:+,$EXTRAS}]"
fi
ruff check .
ruff format --check .
mypy
mkdocs build --site-dir "$VIRTUAL_ENV/site"
# Numba's cache misses a change in a called function's file, so it is keyed by all the kernels.
kernels=$(cat spacy_da/crf/*.py | cksum | cut -d ' ' -f 1)
export NUMBA_CACHE_DIR="$VIRTUAL_ENV/numba/$kernels" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
pytest --quiet --numprocesses 2 --dist loadfile "$@"
