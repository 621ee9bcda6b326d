// The programs of Intel's GPUs and of rusticl's, executed by Intel's CPU runtime. PoCL 3.1 has no sub-groups.

#include <doctest/doctest.h>

#include <algorithm>

#include "backend/engine/stream/feature_test.hpp"
#include "backend/gpus/features.hpp"
#include "backend/measure/phases.hpp"
#include "tests/amd/harness/cards.hpp"
#include "tests/drivers/arc.hpp"
#include "tests/support/device.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

/// Hashes a full-size vector in the last slot of a work-group, with the card's defines, options and default settings.
void check_vector(const opencl::Description& card, const std::string& name) {
    INFO(card.device_name, " ", name);
    REQUIRE(test_device().description.platform_name.starts_with("Intel"));
    const opencl::Device device{test_device().handle, card};
    const nlohmann::json vectors = load_vectors("phases.json");
    const auto vector =
        std::find_if(vectors.begin(), vectors.end(), [&](const nlohmann::json& each) { return each["algo"] == name; });
    REQUIRE(vector != vectors.end());
    const Job job = job_of(*vector);

    // The short division may fail its trial here, where reciprocals are rough. The shuffles must pass theirs.
    const Settings settings = without_failing_features(cl::Context{device.handle}, device, job.algorithm,
                                                       default_settings(card, job.algorithm));
    if (job.algorithm.base == Base::gpu)
        REQUIRE(uses_feature(card, job.algorithm, settings, feature_named("shuffles")));

    const std::uint32_t last = settings.worksize - 1;
    REQUIRE(job.nonce() >= last);
    Phases phases{device, job.algorithm, settings};
    phases.load(job, {job.nonce() - last, settings.worksize});
    for (const Phase phase : all_phases) phases.run(phase);
    CHECK(to_hex(phases.hash(last)) == (*vector)["hash"].get<std::string>());
}

TEST_SUITE("sub_groups") {
    TEST_CASE("an Arc's programs, with Intel's shuffles, give the known answer") {
        REQUIRE(arch_of(arc_a770()) == Arch::intel);
        check_vector(arc_a770(), "cn/gpu");
    }

    TEST_CASE("the programs of rusticl's GPUs, with Khronos' shuffles, give the known answers") {
        const opencl::Description card = rusticl_card("polaris10").description;
        REQUIRE(arch_of(card) == Arch::khronos);
        for (const char* name : {"cn/gpu", "cn-pico"}) check_vector(card, name);
    }
}

}  // namespace
}  // namespace cnocl::test
