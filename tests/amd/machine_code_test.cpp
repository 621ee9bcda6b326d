// The machine code of AMD's profiles, executed in the interpreter.

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "backend/gpus/limits.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/plan.hpp"
#include "backend/plan/resources.hpp"
#include "support/hex.hpp"
#include "tests/amd/harness/budgets.hpp"
#include "tests/amd/harness/clang.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

bool have_compiler() {
    if (!amd_compiler_installed())
        skip("AMD machine code needs clang-19 and ROCm's libraries: run scripts/test --slow");
    return amd_compiler_installed();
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

/// A compute unit must have local memory for one stream's fill or fold beside the other streams' main loops.
void check_side_by_side(const AmdCard& card, const Algorithm& algorithm, const Execution& execution) {
    constexpr std::uint64_t unit_bytes = 65536;  // Even where a work-group may have only half of it.
    const std::vector<Settings> streams = make_plan(card.description, algorithm).settings();
    const std::uint32_t per_round = streams.front().worksize * single_units(card.description);
    const std::uint64_t mix_groups = (streams.size() - 1) * ((streams.front().intensity + per_round - 1) / per_round);
    const std::uint64_t row_bytes =
        std::max(execution.fill.resources.local_bytes, execution.fold.resources.local_bytes);
    CHECK(row_bytes + mix_groups * execution.mix.resources.local_bytes <= unit_bytes);
}

void check_profile(const AmdCard& card, const Algorithm& algorithm) {
    INFO(card.target, " ", card.division(), " ", std::string{algorithm.name});
    const Execution execution = execute(compile_job(card, brief_job(algorithm)));
    for (const std::string& failure : failures_of(execution)) FAIL_CHECK(failure);
    for (const KernelCounts* loop : {&execution.fill, &execution.mix, &execution.fold}) {
        CHECK(loop->step.slots > 0);
        CHECK(loop->resources.local_bytes <= card.description.local_mem);
    }
    check_resident(card, algorithm, execution.mix.resources.waves_per_simd);
    check_side_by_side(card, algorithm, execution);
}

/// The failures of Tahiti's cn/gpu, one to a line, once `added` follows each float multiplication of the main loop.
std::string failures_with(const std::string& added) {
    MachineCode code = compile_job(amd_card("tahiti", "driver"), brief_job(algorithm_named("cn/gpu")));
    std::string& assembly = code.assembly[Phase::cn1];
    for (std::size_t at = 0; (at = assembly.find("\tv_mul_f32", at)) != std::string::npos; at += added.size()) {
        at = assembly.find('\n', at) + 1;
        assembly.insert(at, added);
    }
    std::string failures;
    for (const std::string& failure : failures_of(execute(code))) failures += failure + "\n";
    return failures;
}

TEST_SUITE("slow") {
    TEST_CASE("each AMD profile's machine code gives the reference's hashes within its budgets") {
        if (!have_compiler()) return;
        for (const AmdCard& card : amd_cards()) {
            for (const std::string& name : sampled_algorithms(card)) check_profile(card, algorithm_named(name));
        }
    }

    TEST_CASE("GCN's and RDNA's machine code gives a full-size known answer") {
        if (!have_compiler()) return;
        const nlohmann::json vectors = load_vectors("phases.json");
        const auto vector = std::find_if(vectors.begin(), vectors.end(),
                                         [](const nlohmann::json& each) { return each["algo"] == "cn-pico"; });
        REQUIRE(vector != vectors.end());
        for (const char* target : {"tahiti", "gfx1100"}) {
            const Execution execution = execute(compile_job(amd_card(target, "driver"), job_of(*vector)));
            REQUIRE_MESSAGE(execution.right, std::string{target}, " ", execution.fault);
            CHECK(to_hex(execution.hashes.front()) == (*vector)["hash"].get<std::string>());
        }
    }

    TEST_CASE("cn/gpu's machine code is exact for zeros and for sums that cancel") {
        if (!have_compiler()) return;
        const nlohmann::json vectors = load_vectors("primitives.json").at("gpu_iteration");
        for (const AmdCard& card : amd_cards()) {
            const MachineCode code = compile_job(card, brief_job(algorithm_named("cn/gpu")));
            const bool keeps_subnormals =
                !amd::contains(kernel_options(card.description, code.job.algorithm), "denorms-are-zero");
            if (card.target == "gfx1100" && card.division() == "driver") REQUIRE(keeps_subnormals);
            for (const nlohmann::json& vector : vectors) {
                if (!vector.contains("note") || (vector.contains("subnormal") && !keeps_subnormals)) continue;
                INFO(card.target, " ", card.division(), " ", vector.at("note").dump());
                CHECK(to_hex(after_one_iteration(code, from_hex(vector.at("line").get<std::string>()))) ==
                      vector.at("line_out").get<std::string>());
            }
        }
    }

    TEST_CASE("TeraScale's cn/gpu, which no other card's resembles, gives the reference's hashes") {
        if (!have_compiler()) return;
        const Execution execution = execute(compile_job(terascale_card(), brief_job(algorithm_named("cn/gpu"))));
        CHECK_MESSAGE(execution.right, execution.fault);
    }

    TEST_CASE("a wrong result fails") {
        if (!have_compiler()) return;
        MachineCode code = compile_job(amd_card("tahiti", "driver"), brief_job(algorithm_named("cn/gpu")));
        std::string& assembly = code.assembly[Phase::cn1];
        assembly.replace(assembly.find("v_sub_f32"), 9, "v_add_f32");
        CHECK(failures_of(execute(code)) == std::vector<std::string>{"the hashes are wrong"});
    }

    TEST_CASE("an unknown instruction or modifier fails") {
        if (!have_compiler()) return;
        for (const std::string line : {"v_sin_f32_e32 v0, v0", "v_add_f32_e64 v0, v0, v0 mul:2"}) {
            const std::string failures = failures_with("\t" + line + "\n");
            CHECK_MESSAGE(amd::contains(failures, "unknown instruction"), failures);
            CHECK_MESSAGE(amd::contains(failures, line), failures);
        }
    }

    TEST_CASE("a count over its budget fails, though the hashes are right") {
        if (!have_compiler()) return;
        CHECK(failures_with("\ts_nop 0\n").empty());
        const std::string failures = failures_with("\tv_mov_b32_e32 v0, v0\n");
        CHECK_MESSAGE(failures.starts_with("slots in the main loop: "), failures);
        CHECK_MESSAGE(amd::contains(failures, "over the budget"), failures);
    }

    TEST_CASE("an access outside a buffer fails") {
        if (!have_compiler()) return;
        const std::string failures = failures_with("\tds_write_b8 v0, v0 offset:65535\n");
        CHECK_MESSAGE(failures.starts_with("access outside"), failures);
    }

    TEST_CASE("scratch is noticed") {
        if (!have_compiler()) return;
        const std::string assembly = compile_for_amd("tahiti", {R"(__kernel void k(__global uint* p) {
            uint a[999];
            for (uint i = 0; i < 999; ++i) a[p[i] % 999] = i;
            *p = a[*p];
        })"});
        CHECK(amd::resources_of(assembly, "k").scratch_bytes >= 3996);
    }

    TEST_CASE("the kernels compile as OpenCL C 1.1, for Clover") {
        if (!have_compiler()) return;
        const opencl::Description& device = amd_card("pitcairn", "mesa").description;
        REQUIRE(device.platform_name == "Clover");
        for (const char* name : {"cn/r", "cn/gpu"}) {
            const Algorithm& algorithm = algorithm_named(name);
            for (const Phase phase : all_phases) {
                Program program = program_for(device, algorithm, default_settings(device, algorithm), phase);
                program.options += " -cl-std=CL1.1 -O0 -emit-llvm";
                CHECK(amd::contains(compile_for_amd("pitcairn", program), "amdgpu_kernel"));
            }
        }
    }

    TEST_CASE("layout and aes_order change the machine code and no hash") {
        if (!have_compiler()) return;
        const AmdCard& card = amd_card("tahiti", "driver");
        const Job job = brief_job(algorithm_named("cn/ccx"));
        std::set<std::string> programs;
        for (const auto& [layout, order] : {std::pair{Layout::strided, AesOrder::column},
                                            {Layout::strided, AesOrder::table},
                                            {Layout::contiguous, AesOrder::column},
                                            {Layout::chunked, AesOrder::column}}) {
            Settings settings = default_settings(card.description, job.algorithm);
            settings.layout = layout;
            settings.aes_order = order;
            const MachineCode code = compile_job(card, job, settings);
            CHECK(execute(code).right);
            for (const Phase phase : {Phase::cn0, Phase::cn1}) CHECK(programs.insert(code.assembly[phase]).second);
        }
    }
}

}  // namespace
}  // namespace cnocl::test
