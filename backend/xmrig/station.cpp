#include "backend/xmrig/station.hpp"

#include <exception>
#include <memory>

#include "backend/engine/worker.hpp"
#include "backend/plan/host_batch.hpp"
#include "support/log.hpp"

namespace cnocl::xmrig {
namespace {

static_assert(host_pipeline_depth == Worker::most_ranges);

std::unique_ptr<Rig> find_rig() {
    auto rig = std::make_unique<Rig>();
    try {
        for (const Card& card : choose_cards()) rig->stations.try_emplace(card.device.description.index, card);
    } catch (const std::exception& error) {
        rig->failure = error.what();
        log::write(log::Level::error, rig->failure);  // XMRig says only "no devices".
    }
    return rig;
}

}  // namespace

void Station::join(std::uint64_t batch) {
    const std::scoped_lock lock{mutex_};
    batches_ += batch;
}

void Station::leave(std::uint64_t batch) {
    const std::scoped_lock lock{mutex_};
    batches_ -= batch;
}

void Station::advise(const Algorithm& algorithm) {
    const std::scoped_lock lock{mutex_};
    if (!judged_.emplace(algorithm.id, batches_).second) return;
    const std::uint64_t allowed = host_pipeline_depth * batches_;
    const std::uint64_t planned = hashes_in_flight(card_.planner(algorithm));
    if (allowed >= planned) return;
    const HostBatch better = recommended_batch(card_.planner, algorithm).value();
    log::warning(
        "{}: the miner's batch allows only {} of {} hashes in flight; for full speed set \"blocks\": {}, "
        "\"threads\": {} in its profile for {}, or run cnocl config xmrig",
        label(card_.device.description), allowed, planned, better.blocks, better.threads, algorithm.name);
}

Rig& Rig::get() {
    static Rig* const rig = find_rig().release();  // Never destroyed: at exit the driver may be gone already.
    return *rig;
}

}  // namespace cnocl::xmrig
