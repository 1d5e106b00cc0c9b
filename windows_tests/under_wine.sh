#!/bin/sh
# Run windows_tests/ with a Windows Python and git under Wine. The arguments go to pytest.
# It needs root on x86-64 Linux, and micromamba. All that it sets up but debootstrap stays in .tools/windows.
set -eu
mkdir -p .tools/windows
tree=$(realpath .tools/windows)/debian

check_machine() {
    if [ "$(uname -sm) $(id -u)" != "Linux x86_64 0" ]; then
        echo "This needs root on x86-64 Linux. On any system, Windows too, you can run: pytest windows_tests" >&2
        exit 1
    fi
    if ! command -v debootstrap >/dev/null && command -v apt-get >/dev/null; then
        apt-get update -qq
        apt-get install -qq --yes --no-install-recommends debootstrap >/dev/null
    fi
    for program in debootstrap micromamba unshare; do
        command -v $program >/dev/null || { echo "This needs $program. Install it, and run this again." >&2 && exit 1; }
    done
}

# Run a step unless an earlier run has finished it.
once() {
    [ ! -e "$tree/.$1" ] || return 0
    echo "$1" | tr _ ' '
    "$1"
    touch "$tree/.$1"
}

# Debian 12's Wine cannot load rpds, which jsonschema needs, so Wine comes from Debian 13.
install_wine() {
    rm -rf "$tree"
    nice debootstrap --variant=minbase trixie "$tree" >/dev/null
    sed -n 's/^deb /deb-src /p' "$tree/etc/apt/sources.list" >"$tree/etc/apt/sources.list.d/sources.list"
    chroot "$tree" apt-get update -qq
    DEBIAN_FRONTEND=noninteractive nice chroot "$tree" apt-get install -qq --yes --no-install-recommends \
        wine wine64 wine64-preloader gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make dpkg-dev iproute2 >/dev/null
}

build_git() {
    nice chroot "$tree" sh -s /opt/git <windows_tests/build_git.sh
}

from_conda_forge() {
    prefix=$tree/opt/$1
    shift
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --platform win-64 --override-channels -c conda-forge "$@"
}

install_python() {
    from_conda_forge python python=3.11
}

install_shell() {
    from_conda_forge msys m2-bash m2-libintl
    cp -R "$tree/opt/msys/Library/usr" "$tree/opt/msys/Library/etc" "$tree/opt/git"
    mkdir -p "$tree/opt/git/tmp"
    printf 'passwd: files\ngroup: files\n' >"$tree/opt/git/etc/nsswitch.conf"
    chroot "$tree" x86_64-w64-mingw32-gcc -shared -x c -o /opt/git/usr/bin/whole_stack.dll - <windows_tests/whole_stack.c
    wine reg add 'HKCU\Environment' /f /v LD_PRELOAD /d /usr/bin/whole_stack.dll >/dev/null
    wine reg add 'HKCU\Environment' /f /v MSYS2_ENV_CONV_EXCL /d LD_PRELOAD >/dev/null
}

# Run a Windows program in the tree, where the only network is its own loopback and the project is at Z:\project.
# A forked shell can hang if its child ends while it runs. On one core, with no eager switching, that is rare.
wine() {
    mkdir -p "$tree/project"
    # shellcheck disable=SC2016
    chrt --batch 0 taskset --cpu-list 0 unshare --mount --net --pid --kill-child sh -ec '
        mount --bind -o ro . "$0/project"
        mount --rbind /dev "$0/dev"
        mount -t proc proc "$0/proc"
        chroot "$0" ip link set lo up
        exec chroot "$0" env -i -C /project HOME=/root PATH=/usr/bin LANG=C.UTF-8 XDG_RUNTIME_DIR=/run WINEDEBUG=-all \
            WINEDLLOVERRIDES=mscoree,mshtml= WINEPATH="C:/venv/Scripts;Z:/opt/git/mingw64/bin;Z:/opt/git/usr/bin" \
            sh -c "wine \"\$@\"; status=\$?; wineserver -k; wineserver -w; exit \$status" sh "$@"' "$tree" "$@"
}

make_virtual_environment() {
    wine /opt/python/python.exe -m venv --clear 'C:\venv'
}

# Pip judges a requirement's markers by this system, so those that only Windows has are named here.
install_project() {
    wheels=$tree/opt/wheels
    rm -f "$wheels"/git_quaderno-*
    .venv/bin/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$wheels" .
    wheel=$(basename "$wheels"/git_quaderno-*)
    if ! cmp -s pyproject.toml "$tree/.pyproject.toml"; then
        .venv/bin/python -m pip download -qq --disable-pip-version-check --dest "$wheels" --platform win_amd64 \
            --python-version 3.11 --only-binary :all: "$wheels/${wheel}[mcp,panel]" pytest colorama pywin32 tzdata
        pip_install "/opt/wheels/${wheel}[mcp,panel]" pytest
        cp pyproject.toml "$tree/.pyproject.toml"
    fi
    pip_install --force-reinstall --no-deps "/opt/wheels/$wheel"
}

pip_install() {
    wine 'C:\venv\Scripts\python.exe' -m pip install --quiet --no-index --find-links /opt/wheels "$@"
}

check_machine
for step in install_wine build_git install_python install_shell make_virtual_environment; do
    once $step
done
install_project
wine 'C:\venv\Scripts\python.exe' -m pytest -p no:cacheprovider windows_tests "$@"
