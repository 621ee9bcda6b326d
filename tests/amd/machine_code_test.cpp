#include <doctest/doctest.h>
#include <fmt/core.h>

#include <future>
#include <set>

#include "backend/engine/kernels.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/resources.hpp"
#include "tests/amd/cards.hpp"
#include "tests/amd/clang.hpp"

namespace cnocl::test {
namespace {

std::string source_of(const Algorithm& algorithm, Phase phase, const opencl::Defines& defines) {
    return opencl::assemble(opencl::kernel_files(), kernel_file(algorithm, phase), defines);
}

struct Build {
    const Algorithm* algorithm = nullptr;
    MachineCode code;
};

/// The card's programs for the three long phases. Of those that differ only in the scratchpad's size, just the first.
std::vector<Build> compile_profile(const AmdCard& card) {
    std::vector<Build> builds;
    std::set<std::string> seen;
    for (const Algorithm& algorithm : algorithms()) {
        const opencl::Defines defines = kernel_defines(card.description, algorithm, card.settings(algorithm));
        opencl::Defines sizeless = defines;
        for (const char* size : {"CN_STORED_BYTES", "CN_PAD_BYTES", "CN_MASK"}) sizeless.erase(size);
        const auto add = [&](const std::string& source) {
            builds.push_back(
                {&algorithm, compile_for(card.target, source, kernel_options(card.description, algorithm))});
        };
        for (const Phase phase : {Phase::cn0, Phase::cn1, Phase::cn2}) {
            if (seen.insert(source_of(algorithm, phase, sizeless)).second) add(source_of(algorithm, phase, defines));
        }
        if (algorithm.quirks.program) add(source_of(algorithm, Phase::cn1, with_program(defines, 1806260)));
    }
    return builds;
}

/// Every hash in flight must have its wave on a compute unit at once, or the intensity would only queue work.
void check_resident(const AmdCard& card, const Algorithm& algorithm, std::uint64_t waves_per_simd) {
    const std::uint32_t wave = card.is_rdna() ? 32 : 64;
    const std::uint64_t simds = std::uint64_t{single_units(card.description)} * (card.is_rdna() ? 2 : 4);
    std::uint64_t waves = 0;
    for (const StreamPlan& stream : make_plan(card.description, algorithm).streams) {
        const Settings& settings = stream.settings;
        const std::uint32_t group_waves = (settings.worksize * mix_lanes(algorithm, settings) + wave - 1) / wave;
        waves += std::uint64_t{settings.intensity} / settings.worksize * group_waves;
    }
    CHECK(waves <= waves_per_simd * simds);
}

void check_builds(const AmdCard& card, const std::vector<Build>& builds) {
    const std::set<std::string> hot{"cn0_fill", "cn1_mix", "cn2_fold"};
    for (const Build& build : builds) {
        INFO(card.target, " ", std::string{build.algorithm->name});
        CHECK_MESSAGE(build.code.assembly.find("s_swappc") == std::string::npos, "a call was not inlined");
        int hot_kernels = 0;
        for (const auto& kernel : build.code.kernels) {
            if (!hot.contains(kernel.first)) continue;
            const Resources& used = kernel.second;
            INFO(kernel.first);
            ++hot_kernels;
            CHECK(used.at("ScratchSize") == 0);
            CHECK(used.at("VGPRs Spill") + used.at("SGPRs Spill") == 0);
            CHECK(used.at("LDS Size") <= card.description.local_mem);
            if (kernel.first == "cn1_mix") check_resident(card, *build.algorithm, used.at("Occupancy"));
            fmt::print("{:<10}{:<15}{:<9}{:>4} VGPRs{:>6} bytes local{:>3} waves per SIMD\n", card.target,
                       build.algorithm->name, kernel.first, used.at("VGPRs"), used.at("LDS Size"),
                       used.at("Occupancy"));
        }
        CHECK(hot_kernels == 1);
    }
}

TEST_SUITE("slow") {
    TEST_CASE("each AMD profile compiles to hot loops without spills or scratch") {
        if (!have_clang()) return;
        const std::vector<AmdCard> cards = amd_cards();
        // Two compilers at a time: each card's starts while the one before it is still running.
        std::vector<std::future<std::vector<Build>>> results;
        for (std::size_t i = 0; i <= cards.size(); ++i) {
            if (i < cards.size()) results.push_back(std::async(std::launch::async, compile_profile, cards[i]));
            if (i > 0) check_builds(cards[i - 1], results[i - 1].get());
        }
    }

    TEST_CASE("scratch is noticed") {
        if (!have_clang()) return;
        const MachineCode code = compile_for("tahiti", R"(__kernel void k(__global uint* p) {
            uint a[999];
            for (uint i = 0; i < 999; ++i) a[p[i] % 999] = i;
            *p = a[*p];
        })",
                                             "");
        CHECK(code.kernels.at("k").at("ScratchSize") >= 3996);
    }

    TEST_CASE("layout and aes_order change the machine code") {
        if (!have_clang()) return;
        const AmdCard card = amd_cards().front();
        const Algorithm& algorithm = algorithm_named("cn/1");
        // In cn0 ten rounds follow each other, so the order of their look-ups has the most room to matter.
        for (const Phase phase : {Phase::cn0, Phase::cn1}) {
            const auto assembly = [&](Layout layout, AesOrder order) {
                Settings settings = card.settings(algorithm);
                settings.layout = layout;
                settings.aes_order = order;
                return compile_for(card.target,
                                   source_of(algorithm, phase, kernel_defines(card.description, algorithm, settings)),
                                   "")
                    .assembly;
            };
            const std::string plain = assembly(Layout::contiguous, AesOrder::column);
            CHECK((assembly(Layout::contiguous, AesOrder::column) == plain));
            const std::set<std::string> variants{plain, assembly(Layout::strided, AesOrder::column),
                                                 assembly(Layout::chunked, AesOrder::column),
                                                 assembly(Layout::contiguous, AesOrder::table)};
            CHECK(variants.size() == 4);
        }
    }

    TEST_CASE("the kernels compile as OpenCL C 1.1, for Clover") {
        if (!have_clang()) return;
        const AmdCard card = amd_cards().front();
        for (const char* name : {"cn/r", "cn/gpu"}) {
            const Algorithm& algorithm = algorithm_named(name);
            const opencl::Defines defines = kernel_defines(card.description, algorithm, card.settings(algorithm));
            for (const Phase phase : all_phases) {
                CHECK_FALSE(
                    compile_for(card.target, source_of(algorithm, phase, defines), "", "CL1.1").kernels.empty());
            }
        }
    }
}

}  // namespace
}  // namespace cnocl::test
