#include "backend/xmrig/context.hpp"

#include <fmt/core.h>

#include <limits>

#include "support/error.hpp"

namespace cnocl::xmrig {
namespace {

enum class Property : std::uint32_t {
    index = 0,
    architecture_major = 2,
    architecture_minor = 3,
    compute_units = 4,
    blocks = 5,
    threads = 6,
    bfactor = 7,
    bsleep = 8,
    clock_khz = 9,
    total_memory = 11,
    free_memory = 12,
    pci_bus = 13,
    pci_device = 14,
    dataset_host = 16,
};

/// A field of "0000:03:00.0", which begins `from_end` characters before its end.
std::int64_t pci_field(const std::string& address, std::size_t from_end) {
    if (address.size() < from_end) return 0;
    return std::stoll(address.substr(address.size() - from_end), nullptr, 16);
}

/// RandomX, Argon2, KawPow and GhostRider.
bool is_other_family(std::uint32_t id) {
    const std::uint32_t family = id >> 24;
    return family == 0x72 || family == 0x61 || family == 0x6B || family == 0x6C;
}

const Algorithm& algorithm_of(std::uint32_t id) {
    if (const Algorithm* algorithm = find_algorithm(id)) return *algorithm;
    throw Error{Status::unsupported,
                fmt::format("unknown algorithm id 0x{:08x}: cnocl mines the {} CryptoNight algorithms only; choose one "
                            "of them, or set this one to false in the miner's \"cuda\" section",
                            id, algorithms().size())};
}

}  // namespace

Context::Context(std::uint32_t index, std::int32_t bfactor, std::int32_t bsleep)
    : index_{index}, bfactor_{bfactor}, bsleep_{bsleep} {}

SharedCard& Context::shared_card() const {
    ChosenCards& chosen = ChosenCards::get();
    if (const auto found = chosen.cards.find(index_); found != chosen.cards.end()) return found->second;
    if (chosen.cards.empty()) throw Declined{chosen.failure};
    throw Declined{fmt::format("device {} is absent or not chosen by cnocl's config; see cnocl devices", index_)};
}

void Context::check_enabled(const Algorithm& algorithm) const {
    const Plan plan = shared_card().card().planner(algorithm);
    if (plan.streams.empty()) throw Declined{plan.summary};
}

void Context::recommend(std::uint32_t algorithm_id) {
    if (is_other_family(algorithm_id)) throw Declined{"cnocl mines CryptoNight algorithms only"};
    const Algorithm& algorithm = algorithm_of(algorithm_id);
    const std::optional<HostBatch> batch = recommended_batch(shared_card().card(), algorithm);
    if (!batch) check_enabled(algorithm);  // It throws the reason.
    batch_ = batch.value();
}

void Context::configure(std::int32_t blocks, std::int32_t threads, std::uint32_t algorithm_id) {
    (void)shared_card();
    thread_.reset();
    batch_ = {};
    if (blocks == 0 && threads == 0) {
        if (algorithm_id != 0) check_enabled(algorithm_of(algorithm_id));
    } else if (blocks == -1 && threads == -1) {
        recommend(algorithm_id);
    } else if (blocks > 0 && threads > 0 && blocks <= std::numeric_limits<std::int32_t>::max() / threads) {
        check_enabled(algorithm_of(algorithm_id));
        batch_ = {static_cast<std::uint32_t>(blocks), static_cast<std::uint32_t>(threads)};
    } else {
        throw Error{
            Status::bad_input,
            fmt::format("{} blocks x {} threads is no batch; both must be positive and their product below 2^31",
                        blocks, threads)};
    }
}

void Context::start() {
    if (batch_.nonces() == 0)
        throw Error{Status::bad_input, "there is no batch size; call deviceInfo before deviceInit"};
    thread_.emplace(shared_card(), batch_.nonces());
}

MiningThread& Context::thread() {
    if (!thread_) throw Error{Status::bad_input, "the device is not started; call deviceInit first"};
    return *thread_;
}

void Context::set_job(const void* blob, std::size_t size, std::uint32_t algorithm_id) {
    thread().forget_job();
    thread().announce({algorithm_of(algorithm_id), copy_blob(blob, size)});
}

const std::string& Context::name() const {
    return shared_card().card().device.description.product_name();
}

std::int64_t Context::property(std::uint32_t number) const {
    const opencl::Description& device = shared_card().card().device.description;
    // clang-format off
    switch (Property{number}) {
        case Property::index:              return index_;
        case Property::architecture_major: return device.nv_compute_capability / 10;
        case Property::architecture_minor: return device.nv_compute_capability % 10;
        case Property::compute_units:      return device.compute_units;
        case Property::blocks:             return batch_.blocks;
        case Property::threads:            return batch_.threads;
        case Property::bfactor:            return bfactor_;
        case Property::bsleep:             return bsleep_;
        case Property::clock_khz:          return std::int64_t{device.clock_mhz} * 1000;
        case Property::total_memory:
        case Property::free_memory:        return static_cast<std::int64_t>(device.global_mem);  // OpenCL tells no more.
        case Property::pci_bus:            return pci_field(device.pci, 7);
        case Property::pci_device:         return pci_field(device.pci, 4);
        case Property::dataset_host:       return -1;  // Keeps RandomX's key out of the saved config.
    }
    // clang-format on
    return 0;
}

}  // namespace cnocl::xmrig
