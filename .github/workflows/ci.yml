name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, for its Chromium
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: bash .ci/run

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Build the image, and search through it
        run: |
          ANYLIGHT_API_KEY=$(openssl rand -hex 24)
          export ANYLIGHT_API_KEY
          docker compose up --build --wait
          call() { curl --fail-with-body -H "Authorization: Bearer $ANYLIGHT_API_KEY" -F image=@docs/screenshot.jpg "$@"; }
          call -F label=page http://127.0.0.1:8000/v1/exemplars
          call http://127.0.0.1:8000/v1/search | jq --exit-status '.matches[0].label == "page"'
          docker compose down
