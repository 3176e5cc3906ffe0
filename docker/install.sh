#!/bin/sh
# Install anylight with locked dependencies, and its model, into the folder $1. Run from the source tree.
set -eu
"${PYTHON:-python3}" -m venv "$1/venv"
"$1/venv/bin/pip" install --quiet --constraint requirements.lock '.[postgres]'
mkdir -p "$1/model"
"$1/venv/bin/python" - "$1/model" <<'PYTHON'
import shutil, sys
from pathlib import Path
from anylight.methods import weights

folder = Path(sys.argv[1])
shutil.copyfile(weights.locate(None), folder / weights.FILE)
weights.read(folder)  # checks the checksum
PYTHON
