#include "backend/xmrig/context.hpp"

#include <fmt/core.h>

#include <limits>

#include "backend/core/other_algorithms.hpp"
#include "backend/mining/lasting_engines.hpp"
#include "backend/xmrig/rig.hpp"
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

std::string refusal_of(std::uint32_t id) {
    const std::string_view family = other_family_of_id(id);
    if (family.empty()) return fmt::format("unknown algorithm id 0x{:08x}; a later cnocl may know it", id);
    return fmt::format("the miner asks for {}, and cnocl mines only CryptoNight; run cnocl setup on the miner's config",
                       family);
}

const Algorithm& algorithm_of(std::uint32_t id) {
    if (const Algorithm* algorithm = find_algorithm(id)) return *algorithm;
    throw Error{Status::unsupported, refusal_of(id)};
}

}  // namespace

Context::Context(std::uint32_t index, std::int32_t bfactor, std::int32_t bsleep)
    : index_{index}, bfactor_{bfactor}, bsleep_{bsleep} {}

std::shared_ptr<MinedCard> Context::card() const {
    Rig& rig = Rig::get();
    if (std::shared_ptr<MinedCard> offered = rig.card(index_)) return offered;
    if (const std::string problem = rig.problem(); !problem.empty()) throw Declined{problem};
    throw Declined{fmt::format("device {} is absent or not chosen by cnocl's config; see cnocl devices", index_)};
}

// While the rig has a problem the sizes are those that the card would have with no config, since any size will do.
void Context::recommend(std::uint32_t algorithm_id) {
    if (!other_family_of_id(algorithm_id).empty()) throw Declined{refusal_of(algorithm_id)};
    const Algorithm& algorithm = algorithm_of(algorithm_id);
    const Planner planner = Rig::get().problem().empty() ? card()->planner() : make_planner(card()->description(), {});
    const std::optional<HostBatch> batch = recommended_batch(planner, algorithm);
    if (!batch) throw Declined{planner(algorithm).summary};
    batch_ = *batch;
}

void Context::configure(std::int32_t blocks, std::int32_t threads, std::uint32_t algorithm_id) {
    (void)card();
    thread_.reset();
    batch_ = {};
    if (blocks == 0 && threads == 0) {
        if (algorithm_id != 0) (void)algorithm_of(algorithm_id);
    } else if (blocks == -1 && threads == -1) {
        recommend(algorithm_id);
    } else if (blocks > 0 && threads > 0 && blocks <= std::numeric_limits<std::int32_t>::max() / threads) {
        (void)algorithm_of(algorithm_id);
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
    const std::shared_ptr<Engine> engine = card()->engine(Autotune::gpus);
    LastingEngines::get().keep(engine);
    thread_.emplace(engine, batch_.nonces());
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
    return card()->description().product_name();
}

std::int64_t Context::property(std::uint32_t number) const {
    const opencl::Description& device = card()->description();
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
