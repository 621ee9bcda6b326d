#include "backend/xmrig/mining_thread.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace cnocl::xmrig {

MiningThread::MiningThread(std::shared_ptr<Engine> engine, std::uint64_t batch)
    : batch_{batch}, worker_{std::move(engine), Recheck::off, WorkQueue::Patience::endless} {}

void MiningThread::announce(const Job& job) {
    announced_ = job.with_nonce(0);  // The host leaves any value there.
    just_announced_ = true;
}

/// After a pause XMRig announces the job that it was on, and what is in flight is still good. It is not if the target
/// has changed, if the nonces start over, or if their top byte, which a proxy assigns, is another.
bool MiningThread::continues(const Call& call) const {
    if (!previous_ || previous_->job != call.job) return false;
    return !just_announced_ || (call.target == previous_->target && call.first_nonce >= previous_->first_nonce &&
                                call.first_nonce >> 24 == previous_->first_nonce >> 24);
}

std::uint32_t MiningThread::hash(std::uint32_t first_nonce, std::uint64_t height, std::uint64_t target,
                                 std::span<std::uint32_t, most_nonces_per_call> nonces) {
    if (!announced_) throw Error{Status::bad_input, "there is no job; call setJob before cnHash"};
    const Range range{first_nonce, batch_};
    check_range(range);
    Call call{*announced_, first_nonce, target};
    call.job.height = call.job.algorithm.quirks.program ? height : 0;

    if (!continues(call)) {
        backlog_.clear();
        worker_.set_job(call.job);
    }
    just_announced_ = false;

    // XMRig passes its last range again after a pause, and when it runs out of nonces. It counts that as work, so the
    // work is done, but with a target that nothing meets: those winners would be duplicate shares.
    const bool repeated = std::exchange(previous_, std::nullopt) == call;
    add_to_backlog(worker_.submit(range, repeated ? 0 : target));
    previous_ = std::move(call);
    exit_if_lost(announced_->algorithm);

    std::uint32_t count = 0;
    for (; count < nonces.size() && !backlog_.empty(); backlog_.pop_front()) nonces[count++] = backlog_.front();
    return count;
}

// XMRig would stay up with its card down for ever, and no supervisor would notice.
void MiningThread::exit_if_lost(const Algorithm& algorithm) const {
    EngineState& engine = *worker_.engine().state();
    if (!is_faulty(engine.card.state()) || engine.watchdog.down_time() < std::chrono::minutes{2}) return;
    if (!engine.plans->get_or_empty(algorithm).limits.exit_when_lost) return;
    log::error("{} has been down for two minutes; ending the miner, as on_lost_device says", label(engine.device));
    os::exit_at_once(1);
}

void MiningThread::add_to_backlog(const std::vector<Winner>& winners) {
    for (const Winner& winner : winners) backlog_.push_back(winner.nonce);
    const std::size_t room = most_backlog + most_nonces_per_call;
    if (backlog_.size() <= room) return;
    dropped_ += backlog_.size() - room;
    backlog_.resize(room);

    const Clock::time_point now = Clock::now();
    if (now < quiet_until_) return;
    quiet_until_ = now + std::chrono::minutes{1};
    log::warning("{}: dropped {} winners so far, as the miner takes {} a call and {} are waiting; raise the difficulty",
                 label(worker_.engine().state()->device), dropped_, most_nonces_per_call, most_backlog);
}

}  // namespace cnocl::xmrig
