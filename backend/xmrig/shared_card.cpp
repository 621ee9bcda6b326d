#include "backend/xmrig/shared_card.hpp"

#include <exception>
#include <memory>

#include "backend/plan/host_batch.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl::xmrig {
namespace {

std::unique_ptr<ChosenCards> find_cards() {
    auto chosen = std::make_unique<ChosenCards>();
    try {
        for (const Card& card : choose_cards()) chosen->cards.try_emplace(card.device.description.index, card);
    } catch (const std::exception& error) {
        chosen->failure = error.what();
        log::write(log::Level::error, chosen->failure);  // XMRig says only "no devices".
    }
    return chosen;
}

}  // namespace

void SharedCard::join(std::uint64_t batch) {
    const std::scoped_lock lock{mutex_};
    batches_ += batch;
}

void SharedCard::leave(std::uint64_t batch) {
    const std::scoped_lock lock{mutex_};
    batches_ -= batch;
}

void SharedCard::advise(const Algorithm& algorithm) {
    const Card now = settings_->card();
    const Plan plan = now.planner(algorithm);
    if (plan.streams.empty() && card_.planner(algorithm).streams.empty()) throw Error{Status::bad_input, plan.summary};

    const std::scoped_lock lock{mutex_};
    if (!judged_.emplace(algorithm.id, batches_).second) return;
    const std::uint64_t allowed = most_ranges_in_flight * batches_;
    const std::uint64_t planned = hashes_in_flight(plan);
    if (allowed >= planned) return;
    const HostBatch better = recommended_batch(now, algorithm).value();
    log::warning(
        "{}: the miner's batch allows only {} of {} hashes in flight; for full speed set \"blocks\": {}, "
        "\"threads\": {} in its profile for {}, or run cnocl config xmrig",
        label(card_.device.description), allowed, planned, better.blocks, better.threads, algorithm.name);
}

void SharedCard::mention_if_idle(const Algorithm& algorithm) {
    const std::scoped_lock lock{mutex_};
    if (batches_ > 0 || mentioned_ || plan_or_nothing(card_.planner, algorithm).streams.empty()) return;
    mentioned_ = true;
    log::warning(
        "{} is idle, since the miner's profile for {} does not list it, as happens to a card that was added "
        "later; delete the profiles from the miner's \"cuda\" section, or paste those of cnocl config xmrig",
        label(card_.device.description), algorithm.name);
}

ChosenCards& ChosenCards::get() {
    static ChosenCards* const chosen =
        find_cards().release();  // Never destroyed: at exit the driver may be gone already.
    return *chosen;
}

}  // namespace cnocl::xmrig
