#include "backend/shares/share_pool.hpp"

#include <algorithm>
#include <utility>

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// A card that has failed at an algorithm gets no shares of it for this long.
constexpr auto rest_after_failure = 30s;

bool needs_belief(const Share& share) {
    return share.is_checked && !share.claim;
}

/// Drops the tasks at its front that have been taken elsewhere, and returns whether any is left.
bool has_fresh_share(std::deque<SharedTask>& queue) {
    while (!queue.empty() && (queue.front()->is_answered || queue.front()->is_with_cpu)) queue.pop_front();
    return !queue.empty();
}

}  // namespace

SharePool::Lane::Lane(EngineState& state, SharePool& pool)
    : engine{state},
      hasher{state,
             {.on_hash = std::bind_front(&SharePool::take_hash, &pool),
              .ask_cpu = [&pool](const SharedTask& task,
                                 bool is_urgent) { pool.ask_cpu(task, is_urgent ? pool.urgent_ : pool.disputed_); },
              .on_failure =
                  [this, &pool](const SharedTask& task, const Error& error) {
                      failures.insert_or_assign(task->share.job.algorithm.name, std::pair{engine.now(), error});
                      pool.enqueue(task);
                  },
              .on_doubt = [&pool](const Doubt& doubt) { pool.news_.doubts.push_back(doubt); }}} {}

std::optional<Error> SharePool::Lane::refusal(const Algorithm& algorithm) const {
    if (const auto found = failures.find(algorithm.name); found != failures.end()) {
        const auto& [time, error] = found->second;
        if (engine.now() - time < rest_after_failure) return error;
    }
    try {
        std::ignore = engine.plans->get(algorithm);
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    }
}

SharePool::SharePool(const std::vector<EngineState*>& cards, unsigned cpu_threads, CpuWorkers::HashFunction cpu_hash)
    : cpu_takes_fresh_shares_{cpu_threads > 0 || cards.empty()},
      cpu_{cpu_threads > 0 ? cpu_threads : CpuWorkers::usual_threads(), std::move(cpu_hash), wakeup_} {
    for (EngineState* const card : cards) lanes_.emplace_back(*card, *this);
}

void SharePool::add(Share share) {
    ++added_;
    enqueue(unanswered_[added_] = std::make_shared<ShareTask>(ShareTask{std::move(share), added_}));
}

void SharePool::enqueue(const SharedTask& task) {
    fresh_[{task->share.job.algorithm.name, needs_belief(task->share)}].push_back(task);
}

std::size_t SharePool::capacity() const {
    std::size_t sum = 0;
    for (const Lane& lane : lanes_) sum += lane.hasher.capacity();
    return sum;
}

std::uint32_t SharePool::refuted() const {
    std::uint32_t sum = 0;
    for (const Lane& lane : lanes_) sum += lane.hasher.refuted();
    return sum;
}

void SharePool::clear() {
    for (const auto& [number, task] : std::exchange(unanswered_, {})) task->is_answered = true;
    for (Lane& lane : lanes_) {
        lane.hasher.clear();
        lane.failures.clear();
    }
    fresh_.clear();
    urgent_.clear();
    disputed_.clear();
    news_ = {};
}

// A fresh share may well be honest, so it never waits for a disputed one. But while any is disputed, the cards take the
// fresh shares, and the CPU gets only those for which they have no room.
SharePool::News SharePool::poll() {
    for (const auto& [task, hash] : cpu_.collect()) take_hash(task, hash, true);
    feed_cpu(urgent_);
    if (disputed_.empty()) feed_cpu_fresh_shares();
    for (auto& [kind, queue] : fresh_) feed_cards(queue);
    for (Lane& lane : lanes_) {
        lane.hasher.poll();
        offer_shares_of(lane);
    }
    feed_cpu(urgent_);
    feed_cpu_fresh_shares();
    feed_cpu(disputed_);
    feed_idle_cpu();
    return std::exchange(news_, {});
}

// The CPU's threads wake this one, but the cards have to be asked.
void SharePool::wait() {
    wakeup_.wait_for(unanswered_.empty() || lanes_.empty() ? 1000ms : 1ms);
}

void SharePool::take_hash(const SharedTask& task, const Hash& hash, bool is_proved) {
    if (is_proved) {
        task->proved = hash;
        for (Lane& lane : lanes_) lane.hasher.judge(task);
    }
    answer(task, hash);
}

void SharePool::answer(const SharedTask& task, const Hash& hash, std::optional<Error> error) {
    if (std::exchange(task->is_answered, true)) return;
    finished_ += error ? 0 : 1;
    news_.answers.push_back({task->share, hash, std::move(error)});
    unanswered_.erase(task->number);
}

void SharePool::ask_cpu(const SharedTask& task, Tasks& queue) {
    if (!std::exchange(task->is_with_cpu, true)) queue.push_back(task);
}

void SharePool::feed_cpu(Tasks& queue) {
    for (; !queue.empty() && cpu_.has_room(); queue.pop_front()) {
        if (!queue.front()->proved) cpu_.add(queue.front());
    }
}

void SharePool::feed_cpu_fresh_shares() {
    while (cpu_takes_fresh_shares_ && cpu_.has_room()) {
        SharedTask oldest;
        for (auto& [kind, queue] : fresh_) {
            if (has_fresh_share(queue) && (!oldest || queue.front()->number < oldest->number)) oldest = queue.front();
        }
        if (!oldest) return;
        oldest->is_with_cpu = true;
        cpu_.add(oldest);
    }
}

// A card may be compiling its kernels, or hang, long before that shows in its state.
void SharePool::feed_idle_cpu() {
    for (const auto& [number, task] : unanswered_) {
        if (!cpu_takes_fresh_shares_ || !cpu_.has_idle_thread()) return;
        if (!std::exchange(task->is_with_cpu, true)) cpu_.add(task);
    }
}

/// The queue's shares are all of one kind.
void SharePool::feed_cards(Tasks& queue) {
    if (!has_fresh_share(queue)) return;
    const SharedTask first = queue.front();
    const Algorithm& algorithm = first->share.job.algorithm;
    std::optional<Error> refusal;
    std::vector<Lane*> sound;
    std::vector<Lane*> unsound;
    for (Lane& lane : lanes_) {
        if (std::optional<Error> error = lane.refusal(algorithm)) {
            refusal = std::move(error);
        } else {
            const bool is_sound = lane.is_up() && (!needs_belief(first->share) || lane.hasher.is_believed(algorithm));
            (is_sound ? sound : unsound).push_back(&lane);
        }
    }
    if (sound.empty() && !cpu_takes_fresh_shares_) sound.swap(unsound);

    // Only a finished batch shows that a card is back, so one that is down gets a copy of a share.
    for (Lane* const lane : unsound) {
        if (!lane->is_up() && lane->hasher.size() == 0) lane->hasher.add(first);
    }
    for (; sound.empty() && !cpu_takes_fresh_shares_ && has_fresh_share(queue); queue.pop_front())
        answer(queue.front(), {}, refusal);

    const auto load = [](const Lane* lane) { return lane->hasher.size() * 1024 / lane->hasher.capacity(); };
    for (; !sound.empty() && has_fresh_share(queue); queue.pop_front()) {
        Lane& lane = **std::ranges::min_element(sound, {}, load);
        if (lane.hasher.size() >= lane.hasher.capacity()) return;
        lane.hasher.add(queue.front());
        lane.has_offered_shares = false;
    }
}

void SharePool::offer_shares_of(Lane& lane) {
    if (lane.is_up()) lane.has_offered_shares = false;
    const bool has_taker = cpu_takes_fresh_shares_ || std::ranges::any_of(lanes_, &Lane::is_up);
    if (lane.is_up() || !has_taker || std::exchange(lane.has_offered_shares, true)) return;
    for (const SharedTask& task : lane.hasher.tasks()) enqueue(task);
}

}  // namespace cnocl
