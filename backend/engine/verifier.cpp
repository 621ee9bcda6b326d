#include "backend/engine/verifier.hpp"

#include <algorithm>
#include <utility>

#include "backend/reference/hash.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

constexpr auto canary_period = 2s;
constexpr auto shortest_audit_period = 5s;
constexpr auto longest_unchecked = 20s;  // Where no audited canary can ride, audits make up for it.
constexpr int audit_ration = 200;        // Audits take one part in this many of a CPU core.

Verifier::Audit audit(const Job& job) {
    const Clock::time_point start = Clock::now();
    const Hash hash = reference::hash(job);
    return {hash, Clock::now() - start};
}

bool has_ended(const std::shared_future<Verifier::Audit>& audit) {
    return audit.wait_for(0s) == std::future_status::ready;
}

const Hash& hash_in(const std::vector<Result>& results, std::uint32_t slot) {
    const auto found = std::ranges::find(results, slot, &Result::slot);
    if (found == results.end()) throw Error{Status::wrong_result, "a result is missing"};
    return found->hash;
}

}  // namespace

bool Verifier::Checks::ready() const {
    return !audit.valid() || has_ended(audit);
}

bool Verifier::wants_slot() const {
    return known_job_ && Clock::now() - last_canary_ >= canary_period;
}

Verifier::Checks Verifier::begin(std::shared_ptr<const Job> job, Lot& lot, bool has_room, bool proven) {
    // The first choice is the last slot, which needs the highest addresses; later ones scatter over the batch.
    const auto next_slot = [this](std::uint32_t slots) {
        return slots - 1 - static_cast<std::uint32_t>(turn_++ * 0x9E3779B1U % slots);
    };
    const Clock::time_point now = Clock::now();
    Checks checks{.job = std::move(job)};

    if (has_room && wants_slot() && *known_job_ == *checks.job) {
        checks.canary = known_;
        checks.canary_slot = next_slot(lot.size() + 1);
        lot.insert(checks.canary_slot, known_.nonce);
        last_canary_ = now;
    }

    const bool overdue = now - last_proof_ >= longest_unchecked;
    const auto audit_period =
        std::max<Clock::duration>(shortest_audit_period, (overdue ? 0 : audit_ration) * audit_cost_);
    if (!proven || now - last_audit_ >= audit_period) {
        checks.audit_slot = next_slot(lot.size());
        checks.audit_nonce = lot.nonce_in(checks.audit_slot);
        const bool has_nonce = checks.job->blob.size() >= shortest_scan_blob;
        checks.audit =
            std::async(std::launch::async, audit, has_nonce ? checks.job->with_nonce(checks.audit_nonce) : *checks.job);
        std::erase_if(running_, has_ended);
        running_.push_back(checks.audit);
        last_audit_ = now;
    }

    checks.first_nonce = lot.nonce_in(0);
    lot.watched = {0, checks.canary_slot, checks.audit_slot};
    return checks;
}

void Verifier::judge(const Checks& checks, std::vector<Result>& results) {
    if (checks.audit.valid()) {
        const Audit& right = checks.audit.get();
        audit_cost_ = right.cost;
        if (hash_in(results, checks.audit_slot) != right.hash) {
            throw Error{Status::wrong_result, "a hash differs from the reference's"};
        }
    }
    if (checks.canary && hash_in(results, checks.canary_slot) != checks.canary->hash) {
        throw Error{Status::wrong_result, "the same nonce gave two different hashes"};
    }

    // The answer is kept for the whole job, so that a device that goes wrong later cannot vouch for itself.
    if (!known_job_ || *known_job_ != *checks.job) {
        known_ = {checks.first_nonce, hash_in(results, 0)};
        known_job_ = checks.job;
        known_is_audited_ = false;
    }
    if (checks.audit.valid()) {
        known_ = {checks.audit_nonce, checks.audit.get().hash};
        known_is_audited_ = true;
    }
    if (checks.audit.valid() || (known_is_audited_ && checks.canary == known_)) last_proof_ = Clock::now();

    std::erase_if(results, [&](const Result& result) { return result.slot == checks.canary_slot; });
    for (Result& result : results) {
        if (result.slot > checks.canary_slot) --result.slot;
    }
}

}  // namespace cnocl
