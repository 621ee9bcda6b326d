#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "backend/engine/phases.hpp"
#include "backend/gpus/profile.hpp"
#include "tests/amd/cards.hpp"
#include "tests/support/device.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

/// The test device, announcing no more than the card has.
opencl::Device limited_to(const opencl::Description& card) {
    opencl::Device device = test_device();
    opencl::Description& limits = device.description;
    limits.local_mem = std::min(limits.local_mem, card.local_mem);
    limits.max_work_group_size = std::min(limits.max_work_group_size, card.max_work_group_size);
    limits.exact_division = limits.exact_division && card.exact_division;
    return device;
}

/// Hashes a full-size vector in the last slot of a work-group, where a layout is furthest from the plain one.
void check_vector(const AmdCard& card, const Settings& settings, const nlohmann::json& vector) {
    const Job job = job_of(vector);
    INFO(card.target, " ", std::string{job.algorithm.name});
    const std::uint32_t last = settings.worksize - 1;
    REQUIRE(job.nonce() >= last);
    Phases phases{limited_to(card.description), job.algorithm, compiled_part(settings)};
    phases.load(job, {job.nonce() - last, settings.worksize});
    for (const Phase phase : all_phases) phases.run(phase);
    CHECK(to_hex(phases.hash(last)) == vector["hash"].get<std::string>());
}

TEST_CASE("every AMD family runs the kernels of one of the cards that are compiled for") {
    const std::vector<AmdCard> cards = amd_cards();
    for (const std::string_view family : split_words(amd_profile_rows().front().families)) {
        for (const Algorithm& algorithm : algorithms()) {
            const Settings settings = compiled_part(profile_for(family, algorithm).settings);
            const auto same = [&](const AmdCard& card) { return compiled_part(card.settings(algorithm)) == settings; };
            CHECK_MESSAGE(std::ranges::any_of(cards, same), std::string{family}, " ", std::string{algorithm.name});
        }
    }
}

TEST_SUITE("slow") {
    TEST_CASE("each AMD profile gives the known answers") {
        // One algorithm for each row of the profiles. Cards whose settings for it are the same run it once.
        const std::set<std::string> sampled{"cn-lite/1", "cn/r", "cn-heavy/tube", "cn-pico", "cn/gpu"};
        std::set<std::tuple<std::string, KnobValues>> done;
        for (const nlohmann::json& vector : load_vectors("phases.json")) {
            const std::string name = vector["algo"];
            if (!sampled.contains(name)) continue;
            for (const AmdCard& card : amd_cards()) {
                const Settings settings = compiled_part(card.settings(algorithm_named(name)));
                if (done.emplace(name, values_of(settings)).second) check_vector(card, settings, vector);
            }
        }
        CHECK(done.size() > sampled.size());
    }

    TEST_CASE("layout and aes_order change no hash") {
        const AmdCard card = amd_cards().front();
        const nlohmann::json vectors = load_vectors("phases.json");
        const auto vector = std::find_if(vectors.begin(), vectors.end(),
                                         [](const nlohmann::json& each) { return each["algo"] == "cn-lite/1"; });
        REQUIRE(vector != vectors.end());
        Settings settings = card.settings(algorithm_named("cn-lite/1"));
        REQUIRE((settings.layout == Layout::strided && settings.aes_order == AesOrder::column));
        settings.aes_order = AesOrder::table;
        for (const Layout layout : {Layout::contiguous, Layout::chunked}) {
            settings.layout = layout;
            check_vector(card, settings, *vector);
        }
    }
}

}  // namespace
}  // namespace cnocl::test
