#!/bin/sh
# Builds Backchannel, installs its programs, and registers them in the hosts named. Run it again to upgrade.
#
#   ./install.sh [claude] [gemini] [codex] [--project] [--only SERVER,...]
#
# The programs go where `cargo install` puts things: $CARGO_INSTALL_ROOT/bin, else ~/.cargo/bin.
set -eu

source=$(cd "$(dirname "$0")" && pwd)
root=${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}
has() { command -v "$1" >/dev/null 2>&1; }
fail() { echo "install.sh: $*" >&2; exit 1; }

# Says so before the build, not after it.
check_arguments() {
    while [ $# -gt 0 ]; do
        case $1 in
            claude | gemini | codex | --project | --only=*) ;;
            --only) [ $# -gt 1 ] || fail "--only needs a list of servers"; shift ;;
            -h | --help) sed -n '2,6s/^# \{0,1\}//p' "$0"; exit ;;
            *) fail "'$1' is not a host; name claude, gemini or codex" ;;
        esac
        shift
    done
}

check_tools() {
    has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    has cargo || fail "Rust is missing. Install it from https://rustup.rs, and run this again"
    has cc || fail "a C compiler is missing. Install build-essential, gcc or Xcode's command line tools"
    needed=$(sed -n 's/^rust-version = "1\.\([0-9]*\)"/\1/p' "$source/Cargo.toml")
    found=$(cargo --version | cut -d. -f2)
    [ "${found:-0}" -ge "$needed" ] || fail "Rust 1.$needed or later is needed. Run: rustup update stable"
}

has_sound_headers() { [ "$(uname)" != Linux ] || { has pkg-config && pkg-config --exists alsa; }; }

offer_sound_headers() {
    [ "$(id -u)" = 0 ] && sudo= || sudo="sudo "
    if has apt-get; then command="${sudo}apt-get update && ${sudo}apt-get install -y libasound2-dev pkg-config"
    elif has dnf; then command="${sudo}dnf install -y alsa-lib-devel pkgconf"
    elif has pacman; then command="${sudo}pacman -S --needed alsa-lib pkgconf"
    else command=
    fi
    [ -n "$command" ] && [ -t 0 ] || return 0
    printf 'Sound needs the ALSA headers. Run "%s"? [y/N] ' "$command"
    read -r answer || answer=
    case $answer in [Yy]*) sh -c "$command" || true ;; esac
}

build() { cargo install --locked --force --quiet --root "$root" --path "$source" "$@"; }

build_programs() {
    check_tools
    has_sound_headers || offer_sound_headers
    echo "Building Backchannel. The first time, this takes some minutes."
    if ! has_sound_headers; then
        build
        echo "Built without sound, since the ALSA headers are missing. To add it: ${command:-install them}; then run this again."
    elif ! build --features audio; then
        build
        echo "Built without sound, which did not compile here."
    fi
}

# A release archive holds the programs ready built. Moving each into place leaves running ones undisturbed.
copy_programs() {
    mkdir -p "$root/bin"
    for program in "$source"/bin/*; do
        cp "$program" "$root/bin/.backchannel-new"
        mv "$root/bin/.backchannel-new" "$root/bin/${program##*/}"
    done
}

check_arguments "$@"
if [ -f "$source/Cargo.toml" ]; then
    build_programs
else
    root=${CARGO_INSTALL_ROOT:-$HOME/.local}
    copy_programs
fi
backchannel=$root/bin/backchannel
"$backchannel" upgrade
"$backchannel" install "$@"
case :$PATH: in *:"$root/bin":*) ;; *) echo "To use the backchannel command, add $root/bin to your PATH." ;; esac
"$backchannel" doctor
