# Builds one abi3 wheel for each platform, and the source distribution. Each is then installed and
# runs the example. Nothing is published.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04 }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm }
          - { name: macos-arm64, runner: macos-15 }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: windows-x64, runner: windows-2025 }
          - { name: source, runner: ubuntu-24.04, sdist: true }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      # No target-cpu: the vector kernels are chosen at run time.
      - uses: PyO3/maturin-action@v1
        with:
          command: ${{ matrix.sdist && 'sdist' || 'build' }}
          args: --out dist ${{ !matrix.sdist && '--release --locked' || '' }}
          manylinux: ${{ matrix.sdist && 'off' || '2_28' }}
          rust-toolchain: stable
      - name: Install it and run the example
        shell: bash
        run: |
          built=(dist/*)
          python -m pip install "${built[0]}[cli]"
          linsel select --example diabetes --save model.json --report report.html
          linsel show model.json
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist
