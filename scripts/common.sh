# shellcheck shell=bash
# Set-up shared by the scripts. It writes only to standard error, which leaves standard output to the results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the named Debian or Ubuntu packages that are missing, saying so first.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. You need the like of: $*"
        return
    fi
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
            return 1
        fi
        sudo=(sudo)
    fi
    echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
    # apt refuses to run twice at once, and .ci/run has two stages under way.
    local apt=(flock "$root" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    "${apt[@]}" update || echo "Some package lists were not updated; going on with those at hand."
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
} >&2

# need_conda NAME PACKAGE...: adds conda-forge's packages to the PATH, from a folder in the user's cache.
need_conda() {
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/cnocl-tools/$1
    shift
    PATH=$PATH:$folder/bin
    [[ ! -e $folder/complete ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba, which is needed to fetch from conda-forge: $*"
        return 1
    fi
    echo "Installing with micromamba into $folder: $*"
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
    touch "$folder/complete"
} >&2

# What every build needs, and PoCL, which runs on the CPU where there is no GPU.
# shellcheck disable=SC2034  # The scripts use it.
build_packages=(g++ cmake ninja-build ocl-icd-opencl-dev opencl-clhpp-headers nlohmann-json3-dev libfmt-dev
    libcli11-dev doctest-dev pocl-opencl-icd)

# configure PRESET [CMAKE OPTION...]
# CMake reads these variables only for a new build folder, so one made by hand keeps its choices.
configure() {
    CMAKE_GENERATOR=Ninja CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true) \
        cmake -S "$root" --preset "$@" --log-level=WARNING >&2
}

# build PRESET [TARGET...]
build() {
    local preset=$1
    shift
    configure "$preset"
    (cd "$root" && cmake --build --preset "$preset" --parallel "$(nproc)" --target "${@:-all}") >&2
}

# run_tests PRESET [CTEST OPTION...]
run_tests() {
    (cd "$root" && ctest --parallel "$(nproc)" --preset "$@")
}
