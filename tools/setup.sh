#!/bin/sh
# Makes .venv from the lock file. Run from the project's root. Arguments go to `uv sync`.
set -eu

if [ ! -x .venv/bin/uv ]; then
    python=
    [ -n "${PYTHON:-}" ] || tools/packages.sh python3=python3
    for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            python=$candidate
            break
        fi
    done
    if [ -z "$python" ]; then
        echo "Python 3.11 or newer is needed; install it, or name it: make PYTHON=/path/to/python" >&2
        exit 1
    fi
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        tools/packages.sh "$("$python" -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')"
    fi
    echo "==> Making .venv"
    "$python" -m venv --clear .venv
    .venv/bin/pip install --quiet "uv==$(sed -n '/^name = "uv"$/{n;s/version = "\(.*\)"/\1/p;}' uv.lock)"
fi
echo "==> Installing the locked Python packages into .venv"
.venv/bin/uv sync --frozen --inexact "$@"
