#!/usr/bin/env bash
# with-driver.sh DRIVER PROGRAM ARGUMENT...: runs the program with one of the unpacked drivers as its only platform.
#   intel-cpu     Intel's runtime for CPUs.
#   rusticl-CHIP  Mesa's rusticl and ACO on a make-believe AMD card, such as pitcairn. It compiles, but executes nothing.
#   rocm-CHIP     AMD's own runtime, which compiles for offline devices, such as polaris10.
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

root=$tools/mesa-trixie
[[ $driver != rocm-* ]] || root=$tools/rocm-trixie
libraries=$root/usr/lib/x86_64-linux-gnu
[[ -e $root/complete ]] || skip "$root is missing: run scripts/test --slow"

# These drivers are newer than this system, so the program is started by their own loader and C library.
loader=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries")

# Each reads some files from a fixed folder, so it runs in a mount namespace that has its own files there.
if [[ $driver == rocm-* ]]; then
    export OCL_ICD_VENDORS=$libraries/libamdocl64.so CNOCL_OFFLINE_DEVICE=${driver#rocm-}
    mount=(-t overlay -o "lowerdir=/usr/lib:$root/usr/lib" overlay /usr/lib)
else
    export OCL_ICD_VENDORS=$libraries/libRusticlOpenCL.so.1 MESA_SHADER_CACHE_DISABLE=true
    export RUSTICL_ENABLE=radeonsi AMDGPU_GPU_ID=${driver#rusticl-} AMD_DEBUG=useaco
    loader+=(--preload "$libraries/libamdgpu_noop_drm_shim.so")
    mount=(--bind "$root/usr/lib/clc" /usr/lib/clc)
fi
unshare --map-root-user --mount mount "${mount[@]}" || skip "this user may not mount in a namespace of its own"
exec unshare --map-root-user --mount bash -c "mount ${mount[*]@Q} && exec \"\$@\"" bash "${loader[@]}" "$@"
