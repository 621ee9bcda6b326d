#include "tests/faults/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "backend/core/words.hpp"
#include "support/files.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {

void play(const std::string& faults, const std::string& devices) {
    fault_layer_play(fmt::format(R"({{"devices": [{}], "faults": [{}]}})", devices, faults).c_str());
}

void set_variable(const char* name, const std::string& value) {
    REQUIRE(setenv(name, value.c_str(), 1) == 0);
}

Scenario::Scenario() {
    set_variable("OPENCL_LAYERS", CNOCL_FAULT_LAYER);
    set_variable("POCL_DEVICES", "pthread pthread pthread");
    set_variable("XDG_DATA_HOME", folder.path());
    set_variable("CNOCL_SYSFS", folder.path());
    set_variable("CNOCL_CONFIG", folder / "config.json");
    set_variable("CNOCL_LOG", "info");
    set_variable("CNOCL_LOG_FILE", folder / "log");
    replace_file(folder / "log", "");
    configure(R"("intensity": 8)");
    play("");

    cnocl_device device{sizeof device};
    REQUIRE(cnocl_device_get(1, &device) == CNOCL_OK);
    REQUIRE_MESSAGE(std::string{device.name} == "AMD Radeon HD 7900 Series", "this OpenCL loader ignores layers");
}

Scenario::~Scenario() {
    play("");
}

void Scenario::configure(const std::string& keys, int streams, int deadline_ms) const {
    std::string threads;
    for (int i = 0; i < 2 * streams; ++i)
        threads += fmt::format(R"({{"device": {}, "worksize": 8, "unroll": 2, "deadline_ms": {}, {}}},)", i % 2,
                               deadline_ms, keys);
    replace_file(folder / "config.json", fmt::format(R"({{"version": 1, "threads": [{}]}})", threads));
}

doctest::String Scenario::log() const {
    return read_file(folder / "log", SIZE_MAX).c_str();
}

Miner::Miner(const char* device, std::uint32_t flags) {
    const cnocl_options options{sizeof options, flags, device, nullptr};
    const cnocl_status status = cnocl_worker_open(&options, &handle_);
    REQUIRE_MESSAGE(status == CNOCL_OK, std::string{cnocl_last_error()});
    set_job(cheap_job());
}

void Miner::set_job(const Job& job) const {
    const std::string name{job.algorithm.name};
    REQUIRE(cnocl_set_job(handle_, name.c_str(), job.blob.data(), job.blob.size(), job.height) == CNOCL_OK);
}

Scan Miner::scan(std::uint64_t count, std::uint64_t target) const {
    Scan scan;
    const auto collect = [](void* winners, std::uint32_t nonce, const std::uint8_t* hash) {
        static_cast<std::vector<Winner>*>(winners)->push_back({nonce, load<Hash>(hash)});
    };
    scan.status = cnocl_scan(handle_, 0, count, target, collect, &scan.winners);
    if (scan.status != CNOCL_OK) scan.message = cnocl_last_error();
    std::ranges::sort(scan.winners);
    return scan;
}

void Miner::check_mines(std::uint32_t count) const {
    const Scan result = scan(count);
    CHECK(result.message == "");
    CHECK(result.winners == right_hashes(count));
}

cnocl_statistics Miner::statistics() const {
    cnocl_statistics result{sizeof result};
    REQUIRE(cnocl_get_statistics(handle_, &result) == CNOCL_OK);
    return result;
}

Job cheap_job() {
    return seeded_job("cn/upx2", 1);
}

std::vector<Winner> right_hashes(std::uint32_t count) {
    static const std::vector<Winner> all = true_winners(cheap_job(), {0, 256}, UINT64_MAX);
    REQUIRE(count <= all.size());
    return {all.begin(), all.begin() + count};
}

}  // namespace cnocl::test
