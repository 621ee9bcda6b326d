#!/usr/bin/env bash
# with-driver.sh DRIVER PROGRAM ARGUMENT...: runs the program with one of the unpacked drivers as its only platform.
#   intel-cpu     Intel's runtime for CPUs.
#   rusticl-CHIP  Mesa's rusticl and ACO on a make-believe AMD card, such as pitcairn. It compiles, but executes nothing.
set -euo pipefail
tools=${CNOCL_TOOLS:-$HOME/.cache/cnocl-tools}
driver=$1
shift
export CNOCL_TEST_DEVICE=0

skip() {
    echo "SKIPPED: $1"
    exit 77
}

if [[ $driver == intel-cpu ]]; then
    intel=$tools/intel-cpu-2026
    [[ -e $intel/complete ]] || skip "Intel's CPU runtime is missing: run scripts/test --slow"
    export CL_CONFIG_CPU_VECTORIZER_MODE=16  # The sub-group size of kernels that ask for none. A team has up to 16 lanes.
    OCL_ICD_VENDORS=$intel/etc/OpenCL/vendors LD_LIBRARY_PATH=$intel/lib exec "$@"
fi

mesa=$tools/mesa-trixie
libraries=$mesa/usr/lib/x86_64-linux-gnu
[[ -e $mesa/complete ]] || skip "Mesa is missing: run scripts/test --slow"
unshare --map-root-user --mount true || skip "Mesa needs a mount namespace, which this user may not make"

# Mesa is newer than this system, so the program is started by Mesa's own loader and C library.
loader=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" --preload "$libraries/libamdgpu_noop_drm_shim.so")
export OCL_ICD_VENDORS=$libraries/libRusticlOpenCL.so.1 MESA_SHADER_CACHE_DISABLE=true
export RUSTICL_ENABLE=radeonsi AMDGPU_GPU_ID=${driver#rusticl-} AMD_DEBUG=useaco

# rusticl reads its built-in functions from a fixed folder. In the namespace, Mesa's own take the system's place.
# shellcheck disable=SC2016  # The inner shell expands them.
exec unshare --map-root-user --mount \
    bash -c 'mount --bind "$1/usr/lib/clc" /usr/lib/clc && exec "${@:2}"' bash "$mesa" "${loader[@]}" "$@"
