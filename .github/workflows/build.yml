name: build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libasound2-dev pkg-config espeak-ng tmux
      - if: runner.os == 'Linux'
        run: cargo test --locked --workspace --features audio
      # The end-to-end tests' stand-in hosts need Linux, so elsewhere the crates' own tests run.
      - if: runner.os != 'Linux'
        run: cargo test --locked --workspace --exclude backchannel --exclude backchannel-testkit
      - run: scripts/archive
      - run: target/release/backchannel doctor
      - uses: actions/upload-artifact@v4
        with:
          name: backchannel-${{ runner.os }}
          path: target/archives/*.tar.gz
