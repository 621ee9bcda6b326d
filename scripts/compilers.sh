# shellcheck shell=bash
# Fetches the compilers and drivers that stand in for cards (docs/internals/compilers.md). Source common.sh first.
# The drivers are unpacked into the user's cache and not installed, so no other program meets a new OpenCL platform.

export CNOCL_TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/cnocl-tools

# need_unpacked NAME RELEASE PACKAGE...: unpacks packages of a Debian release, with all that they depend on, from the
# mirror that apt uses.
need_unpacked() {
    local folder=$CNOCL_TOOLS/$1 release=$2 mirror
    shift 2
    [[ ! -e $folder/complete ]] || return 0
    # shellcheck disable=SC2016  # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p)
    if [[ -z $mirror ]]; then
        echo "apt knows no Debian mirror, so the tests that need these will be skipped: $*"
        return
    fi
    echo "Unpacking into $folder, from Debian $release: $*"
    rm -rf "$folder"

    # With folders of its own, apt takes the machine to be empty, and leaves the real one alone.
    local work=$folder/apt package
    mkdir -p "$work"/etc/{sources.list,preferences}.d "$work"/{state/lists,cache/archives}/partial
    touch "$work/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$work/etc/sources.list"
    local options=(-qq -o "Dir::Etc=$work/etc" -o "Dir::State=$work/state" -o "Dir::State::status=$work/status"
        -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
    if ! { apt-get "${options[@]}" update && apt-get "${options[@]}" install -d --no-install-recommends "$@"; }; then
        echo "The download failed, so the tests that need these will be skipped: $*"
        return
    fi
    for package in "$work"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$folder"; done
    rm -r "$work"
    touch "$folder/complete"
} >&2

# clang and ROCm's built-in functions. Debian's are too old for RDNA 3.
need_amd_compiler() {
    need_packages clang-19
    need_conda rocm-6.4 --no-deps rocm-device-libs=6.4.3
}

# AMD's runtime; Mesa's rusticl; Intel's GPU compiler and CPU runtime; OpenCL's built-in functions for PTX, and NVIDIA's assembler.
need_other_compilers() {
    need_packages clang-19 libclc-19
    need_unpacked rocm-trixie trixie rocm-opencl-icd libclang-common-17-dev
    need_unpacked mesa-trixie trixie mesa-opencl-icd mesa-drm-shim
    need_unpacked ocloc-bookworm bookworm intel-opencl-icd
    need_conda intel-cpu-2026 intel-opencl-rt=2026
    need_conda ptxas-12 --no-deps cuda-nvcc-tools=12
}
