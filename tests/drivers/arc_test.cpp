// Intel's GPU compiler, run by ocloc.

#include "tests/drivers/arc.hpp"

#include <doctest/doctest.h>

#include "support/files.hpp"
#include "tests/amd/harness/batch.hpp"
#include "tests/amd/harness/cards.hpp"
#include "tests/amd/harness/tools.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

std::filesystem::path ocloc_folder() {
    return tools_folder() / "ocloc-bookworm/usr";
}

bool have_ocloc() {
    const bool found = std::filesystem::exists(ocloc_folder() / "bin/ocloc");
    if (!found) skip("ocloc is missing: run scripts/test --slow");
    return found;
}

struct ArcKernel {
    int simd_size;
    bool has_scratch;  ///< For spills or for private arrays.
};

/// The binary describes each kernel in YAML text, and lists a buffer for each thread only where it needs one.
ArcKernel compile_for_arc(const Program& program, const std::string& kernel) {
    const Scratch folder;
    replace_file(folder / "program.cl", program.source);
    run_tool("/usr/bin/env", "",
             {"LD_LIBRARY_PATH=" + (ocloc_folder() / "lib/x86_64-linux-gnu").string(), ocloc_folder() / "bin/ocloc",
              "compile", "-device", "acm-g10", "--format", "zebin", "-file", folder / "program.cl", "-options",
              "-cl-std=CL1.2 " + program.options, "-out_dir", folder.path(), "-output", "binary", "-output_no_suffix"});
    const std::string binary = read_file(folder / "binary", SIZE_MAX);
    const std::size_t start = binary.find("- name:            " + kernel + "\n");
    REQUIRE(start != std::string::npos);
    const std::string entry = binary.substr(start, binary.find("- name:", start + 1) - start);
    const std::string key = "simd_size:";
    REQUIRE(entry.find(key) != std::string::npos);
    return {std::stoi(entry.substr(entry.find(key) + key.size())),
            entry.find("per_thread_memory_buffers:") != std::string::npos};
}

TEST_SUITE("arc") {
    TEST_CASE("cn/gpu's fill, and cn-pico's fill and fold, do not spill on an Arc") {
        if (!have_ocloc()) return;
        for (const char* name : {"cn/gpu", "cn-pico"}) {
            const Algorithm& algorithm = algorithm_named(name);
            const Settings settings = default_settings(arc_a770(), algorithm);
            INFO(std::string{name});
            CHECK_FALSE(
                compile_for_arc(program_for(arc_a770(), algorithm, settings, Phase::cn0), "cn0_fill").has_scratch);
            if (algorithm.base == Base::gpu) continue;  // The next case has its fold.
            CHECK_FALSE(
                compile_for_arc(program_for(arc_a770(), algorithm, settings, Phase::cn2), "cn2_fold").has_scratch);
        }
    }

    TEST_CASE("cn/gpu's main loop and fold are SIMD16 with no spills on an Arc") {
        if (!have_ocloc()) return;
        const Algorithm& algorithm = algorithm_named("cn/gpu");
        const Settings settings = default_settings(arc_a770(), algorithm);
        for (const auto& [phase, name] : {std::pair{Phase::cn1, "cn1_mix"}, {Phase::cn2, "cn2_fold"}}) {
            const ArcKernel kernel = compile_for_arc(program_for(arc_a770(), algorithm, settings, phase), name);
            CHECK(kernel.simd_size == 16);
            CHECK_FALSE(kernel.has_scratch);
        }
    }

    TEST_CASE("spills and a narrower SIMD are noticed") {
        if (!have_ocloc()) return;
        const ArcKernel kernel = compile_for_arc({R"(#define EACH _Pragma("unroll") for (uint i = 0; i < 140; ++i)
            __kernel void crowded(__global uint* p) {
                uint a[140];
                EACH a[i] = p[99 * i + get_global_id(0)];
                for (uint n = 0; n < p[0]; ++n) EACH a[i] += a[(i + 1) % 140];
                EACH p[99 * i + get_global_id(0)] = a[i];
            })"},
                                                 "crowded");
        CHECK(kernel.has_scratch);
        CHECK(kernel.simd_size == 8);
    }
}

}  // namespace
}  // namespace cnocl::test
