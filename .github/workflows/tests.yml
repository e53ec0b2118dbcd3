# The quick tests on each system and each Python. .ci/run has the rest, and needs Debian's packages.
name: tests
on:
  push: { branches: [main] }
  pull_request:
permissions:
  contents: read
env:
  ANONYMIZED_TELEMETRY: "False"
  HF_HUB_DISABLE_TELEMETRY: "1"
jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    # ONNX Runtime 1.32, which Chroma needs too, has no build for Python 3.15.
    continue-on-error: ${{ matrix.python == '3.15' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "${{ matrix.python }}", cache: pip }
      - uses: actions/cache@v5
        with: { path: ~/.cache/huggingface, key: "models-${{ runner.os }}" }
      - run: python -m pip install --constraint requirements.lock --editable ".[dev]"
      - run: python -m pytest -q -n auto -m "not (slow or busy or torch or servers or model or browser or libraries)"
  installs:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - run: scripts/try-install
