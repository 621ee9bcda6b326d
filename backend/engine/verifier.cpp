#include "backend/engine/verifier.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "backend/engine/stream/batch_format.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/hash.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

constexpr auto canary_period = 2s;
constexpr auto shortest_audit_period = 5s;

/// Spot audits may take this share of a CPU core...
constexpr double audit_share = 0.005;

/// ...unless no hash has been confirmed for this long, as happens where no audited canary is known.
constexpr auto longest_unconfirmed = 20s;

constexpr std::size_t most_tested_paths = 256;

const Hash* hash_in(std::span<const Result> results, std::uint32_t slot) {
    const auto found = std::ranges::find(results, slot, &Result::slot);
    return found == results.end() ? nullptr : &found->hash;
}

const char* find_fault(const Batch& batch, std::span<const Result> results) {
    const auto fails = [&](const Batch::Check& check) {
        const Hash* const hash = hash_in(results, check.slot);
        return hash == nullptr || *hash != check.expected.get();
    };
    if (hash_in(results, 0) == nullptr || (batch.has_own_blobs() && results.size() != batch.size()))
        return "a result is missing";
    if (std::ranges::any_of(batch.audits, fails)) return "a hash differs from the reference's";
    if (batch.canary && fails(*batch.canary)) return "the same nonce gave two different hashes";
    return nullptr;
}

/// For each number of blocks that Keccak absorbs in the batch, one slot where it does.
std::map<std::uint32_t, std::uint32_t> slots_by_blocks(const Batch& batch) {
    if (!batch.has_own_blobs()) return {{batch_format::blob_blocks(batch.job->blob), batch.size() - 1}};
    std::map<std::uint32_t, std::uint32_t> slots;
    std::uint32_t slot = 0;
    for (const Batch::Part& part : batch.parts) {
        for (const Bytes& blob : part.blobs()) slots[batch_format::blob_blocks(blob)] = slot++;
    }
    return slots;
}

}  // namespace

CodePath code_path(const opencl::Description& device, std::size_t stream, const Settings& settings, const Batch& batch,
                   bool final_kernels) {
    const Job& job = *batch.job;
    Settings sized = settings;
    sized.intensity = batch.size();
    std::set<std::uint32_t> blob_blocks;
    for (const auto& [blocks, slot] : slots_by_blocks(batch)) blob_blocks.insert(blocks);
    return {.stream = stream,
            .algorithm = job.algorithm,
            .settings = settings,
            .height = job.algorithm.quirks.program ? job.height : 0,
            .own_blobs = batch.has_own_blobs(),
            .blob_blocks = blob_blocks,
            .buffers = static_cast<std::uint32_t>(buffer_hashes(device, job.algorithm, sized).size()),
            .final_kernels = final_kernels,
            .is_audited = batch.method.is_audited};
}

Verifier::Verifier(TimeSource now) : now_{std::move(now)} {}

Verifier::~Verifier() {
    for (const std::shared_future<Hash>& audit : running_) audit.wait();
}

// The first choice is the last slot, which has the highest addresses; later ones scatter over the batch.
std::uint32_t Verifier::next_slot(std::uint32_t slots) {
    return slots - 1 - static_cast<std::uint32_t>(slots_chosen_++ * 0x9E3779B1U % slots);
}

bool Verifier::wants_canary() const {
    return canary_job_ && now_() - last_canary_ >= canary_period;
}

void Verifier::add_canary(Batch& batch) {
    if (!canary_job_ || *canary_job_ != *batch.job || !batch.method.is_audited) return;
    batch.insert_canary(next_slot(batch.size() + 1), canary_, canary_hash_);
    last_canary_ = now_();
}

bool Verifier::audit_is_due() const {
    const Clock::time_point now = now_();
    if (now - last_audit_ < shortest_audit_period) return false;
    return now - last_confirmed_ >= longest_unconfirmed ||
           seconds_between(last_audit_, now) * audit_share >= audit_seconds_;
}

std::vector<std::uint32_t> Verifier::self_test_slots(const Batch& batch, const CodePath& path) const {
    // Evenly spaced down from the last slot, which puts one into each buffer.
    const std::uint32_t size = batch.size();
    const std::uint32_t count = std::min(std::max(path.buffers, audits_owed_), size);
    std::map<std::uint32_t, std::uint32_t> untested_lengths = slots_by_blocks(batch);
    std::vector<std::uint32_t> slots;
    for (std::uint32_t i = 0; i < count; ++i) {
        slots.push_back(size - 1 - i * size / count);
        untested_lengths.erase(batch_format::blob_blocks(batch.job_at(slots.back()).blob));
    }
    for (const auto& [blocks, slot] : untested_lengths) slots.push_back(slot);
    return slots;
}

void Verifier::add_audits(Batch& batch, const CodePath& path) {
    batch.is_self_test = !trusts(path);
    if (path.is_audited && (batch.is_self_test || audit_is_due())) {
        const auto slots = batch.is_self_test ? self_test_slots(batch, path) : std::vector{next_slot(batch.size())};
        for (const std::uint32_t slot : slots) batch.audits.push_back({slot, start_audit(batch, slot)});
    }

    // A height that is compiled anew must be tested anew.
    if (!path.final_kernels) std::erase_if(tested_, [&](const CodePath& other) { return other.height == path.height; });
}

std::shared_future<Hash> Verifier::start_audit(const Batch& batch, std::uint32_t slot) {
    const auto audit = [this, job = batch.job_at(slot)] {
        const Clock::time_point start = now_();
        const Hash hash = reference::hash(job);
        audit_seconds_ = seconds_between(start, now_());
        return hash;
    };
    std::erase_if(running_, [](const auto& other) { return other.wait_for(0s) == std::future_status::ready; });
    last_audit_ = now_();
    return running_.emplace_back(std::async(std::launch::async, audit));
}

std::optional<Error> Verifier::judge(const Batch& batch, const CodePath& path, std::span<const Result> results) {
    if (const char* const fault = find_fault(batch, results)) {
        distrust();
        return Error{Status::wrong_result, fault};
    }
    learn_from(batch, path, *hash_in(results, 0));
    return std::nullopt;
}

void Verifier::learn_from(const Batch& batch, const CodePath& path, const Hash& first_hash) {
    audits_owed_ -= std::min(audits_owed_, static_cast<std::uint32_t>(batch.audits.size()));
    if (batch.is_self_test && path.final_kernels && std::ranges::count(tested_, path) == 0) {
        if (tested_.size() == most_tested_paths) tested_.pop_front();
        tested_.push_back(path);
    }

    if (!batch.audits.empty()) last_confirmed_ = now_();
    if (!path.is_audited) return;

    // The answer is kept for the whole job, so that a device that goes wrong later cannot vouch for itself.
    if (!canary_job_ || *canary_job_ != *batch.job) {
        canary_job_ = batch.job;
        canary_ = batch.canary_like(0);
        canary_hash_ = first_hash;
        canary_is_audited_ = false;
    }
    if (canary_is_audited_ && batch.canary && batch.canary->expected.get() == canary_hash_) last_confirmed_ = now_();
    if (!batch.audits.empty()) {
        canary_ = batch.canary_like(batch.audits.front().slot);
        canary_hash_ = batch.audits.front().expected.get();
        canary_is_audited_ = true;
    }
}

bool Verifier::trusts(const CodePath& path) const {
    return !path.is_audited || (audits_owed_ == 0 && std::ranges::count(tested_, path) > 0);
}

void Verifier::forget_tests() {
    tested_.clear();
    canary_job_.reset();
}

}  // namespace cnocl
