name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  # On Windows, local commands and the stand-in's devices both run powershell.exe: the real 5.1,
  # which nothing under Wine can stand in for.
  native:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/native
      - run: npm test

  # The linters, and the Windows binary that ships, on code page 936.
  debian:
    runs-on: ubuntu-latest
    container: rust:1.95.0-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/debian
      - run: npm run lint
      - run: npm run test:windows -- --all
