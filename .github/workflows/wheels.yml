# What is built, and how it is tried, is under [tool.cibuildwheel] in pyproject.toml.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel --archs native --output-dir dist
      - name: Build the one dependency that has no wheel for Intel Macs
        if: matrix.runner == 'macos-15-intel'
        run: |
          python3 -m pip wheel --wheel-dir all .
          mv all/fast_mail_parser-*.whl dist/
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: dist/*.whl
