#!/bin/sh
# Install anylight with locked dependencies into the folder $1. Run from the source tree.
set -eu
"${PYTHON:-python3}" -m venv "$1/venv"
"$1/venv/bin/pip" install --quiet --constraint requirements.lock '.[postgres]'
