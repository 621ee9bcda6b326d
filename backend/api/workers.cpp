#include <cnocl/cnocl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "backend/api/boundary.hpp"
#include "backend/api/worker_handle.hpp"
#include "backend/core/words.hpp"
#include "support/error.hpp"
#include "support/handles.hpp"

using namespace cnocl;
using api::require;
using api::WorkerHandle;

namespace {

using WorkerHandles = Handles<cnocl_worker, WorkerHandle>;

static_assert(CNOCL_HASH_BYTES == sizeof(Hash) && CNOCL_STATE_BYTES == sizeof(State));

constexpr std::size_t first_options_size = offsetof(cnocl_options, config) + sizeof(const char*);
constexpr std::size_t first_statistics_size = offsetof(cnocl_statistics, longest_launch_seconds) + sizeof(double);

std::shared_ptr<WorkerHandle> open_or_throw(std::shared_ptr<WorkerHandle> handle) {
    if (!handle) throw Error{Status::bad_input, "`worker` is null or closed; get one from cnocl_worker_open"};
    return handle;
}

/// Runs `call` as the worker's one call at a time.
template <typename Call>
cnocl_status exclusively(cnocl_worker* worker, const Call& call) {
    return api::guarded([&] {
        const std::shared_ptr<WorkerHandle> handle = open_or_throw(WorkerHandles::all().find(worker));
        const WorkerHandle::BusyGuard guard{*handle};
        // A close that came just before the guard found no call to cancel.
        open_or_throw(WorkerHandles::all().find(worker));
        call(*handle);
    });
}

cnocl_options read_options(const cnocl_options* given) {
    cnocl_options options{};
    if (given == nullptr) return options;
    api::require_size(given->size, first_options_size, "cnocl_options");
    if (given->size > sizeof options || (given->flags & ~(CNOCL_UNCHECKED | CNOCL_AUTOTUNE)) != 0) {
        throw Error{Status::unsupported, "the options have a size or a flag that cnocl " CNOCL_VERSION
                                         " does not know; set them as cnocl.h says, or use a later release"};
    }
    std::memcpy(&options, given, given->size);
    return options;
}

DeviceChoice choice_of(const cnocl_options& options) {
    DeviceChoice choice;
    if (options.device != nullptr) choice.devices.emplace_back(options.device);
    if (options.config != nullptr) choice.config = reinterpret_cast<const char8_t*>(options.config);
    return choice;
}

cnocl_statistics statistics_of(const WorkerHandle& handle) {
    const Worker& worker = handle.worker();
    const Statistics device = worker.engine().statistics();
    cnocl_statistics result{};
    result.refuted = worker.refuted() + handle.shares().refuted();
    result.worker_hashes = worker.finished() + handle.shares().finished();
    result.hashes = device.hashes;
    result.checks = device.checks;
    result.errors = device.errors;
    result.memory_bytes = device.memory_bytes;
    std::ranges::copy(device.seconds.values, result.phase_seconds);
    result.longest_launch_seconds = device.longest_launch_s;
    return result;
}

void check_blobs(const Algorithm& algorithm, std::span<const cnocl_blob> blobs) {
    for (std::size_t position = 0; position < blobs.size(); ++position) {
        try {
            check_hashable({algorithm, copy_blob(blobs[position].data, blobs[position].bytes)});
        } catch (const Error& error) {
            throw Error{error.status(), fmt::format("blob {}: {}", position, error.what())};
        }
    }
}

/// `claimed` and `valid` are null where nothing is claimed.
void hash_blobs(WorkerHandle& handle, const char* algorithm, const cnocl_blob* blobs, std::size_t count,
                const std::uint8_t* claimed, std::uint8_t* hashes, std::uint8_t* valid) {
    require(algorithm != nullptr, "algorithm");
    require(blobs != nullptr || count == 0, "blobs");
    require(hashes != nullptr || count == 0, "hashes");
    const Algorithm& named = algorithm_named(algorithm);
    check_blobs(named, {blobs, count});
    const auto share_at = [&](std::size_t position) {
        const cnocl_blob& blob = blobs[position];
        Share share{position, {named, copy_blob(blob.data, blob.bytes), blob.height}};
        if (claimed != nullptr) share.claim = load<Hash>(claimed + position * CNOCL_HASH_BYTES);
        return share;
    };
    handle.hash_shares(count, share_at, [&](const Share& share, const Hash& hash) {
        std::ranges::copy(hash, hashes + share.id * CNOCL_HASH_BYTES);
        if (valid != nullptr) valid[share.id] = share.claim == hash ? 1 : 0;
    });
}

void run_phase(Phases& batch, Phase phase, double* seconds) {
    const double taken = batch.run(phase);
    if (seconds != nullptr) *seconds = taken;
}

}  // namespace

cnocl_status cnocl_worker_open(const cnocl_options* options, cnocl_worker** worker) {
    return api::guarded([&] {
        require(worker != nullptr, "worker");
        const cnocl_options known = read_options(options);
        const Recheck recheck = (known.flags & CNOCL_UNCHECKED) == 0 ? Recheck::on : Recheck::off;
        const Autotune autotune = (known.flags & CNOCL_AUTOTUNE) == 0 ? Autotune::off : Autotune::any;
        *worker = WorkerHandles::all().add(std::make_shared<WorkerHandle>(choice_of(known), recheck, autotune));
    });
}

cnocl_status cnocl_worker_close(cnocl_worker* worker) {
    if (worker == nullptr) return CNOCL_OK;
    return api::guarded([&] { open_or_throw(WorkerHandles::all().remove(worker))->cancel(); });
}

cnocl_status cnocl_set_job(cnocl_worker* worker, const char* algorithm, const void* blob, size_t blob_bytes,
                           uint64_t height) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        handle.clear_job();
        require(algorithm != nullptr, "algorithm");
        handle.set_job({algorithm_named(algorithm), copy_blob(blob, blob_bytes), height});
    });
}

cnocl_status cnocl_hash(cnocl_worker* worker, uint8_t hash[CNOCL_HASH_BYTES]) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        require(hash != nullptr, "hash");
        std::ranges::copy(handle.hash(), hash);
    });
}

cnocl_status cnocl_hash_many(cnocl_worker* worker, const char* algorithm, const cnocl_blob* blobs, size_t count,
                             uint8_t* hashes) {
    return exclusively(
        worker, [&](WorkerHandle& handle) { hash_blobs(handle, algorithm, blobs, count, nullptr, hashes, nullptr); });
}

cnocl_status cnocl_verify_many(cnocl_worker* worker, const char* algorithm, const cnocl_blob* blobs, size_t count,
                               const uint8_t* claimed, uint8_t* hashes, uint8_t* valid) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        require(claimed != nullptr || count == 0, "claimed");
        require(valid != nullptr || count == 0, "valid");
        hash_blobs(handle, algorithm, blobs, count, claimed, hashes, valid);
    });
}

cnocl_status cnocl_scan(cnocl_worker* worker, uint32_t first_nonce, uint64_t count, uint64_t target,
                        cnocl_winner_fn on_winner, void* user) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        require(on_winner != nullptr, "on_winner");
        handle.scan({first_nonce, count}, target,
                    [&](const Winner& winner) { on_winner(user, winner.nonce, winner.hash.data()); });
    });
}

cnocl_status cnocl_cancel(cnocl_worker* worker) {
    return api::guarded([&] { open_or_throw(WorkerHandles::all().find(worker))->cancel(); });
}

cnocl_status cnocl_request_cancel(cnocl_worker* worker) {
    return api::guarded([&] { open_or_throw(WorkerHandles::all().find(worker))->request_cancel(); });
}

cnocl_status cnocl_get_statistics(cnocl_worker* worker, cnocl_statistics* statistics) {
    return api::guarded([&] {
        const std::shared_ptr<WorkerHandle> handle = open_or_throw(WorkerHandles::all().find(worker));
        require(statistics != nullptr, "statistics");
        api::fill(*statistics, statistics_of(*handle), first_statistics_size, "cnocl_statistics");
    });
}

cnocl_status cnocl_cn0(cnocl_worker* worker, uint32_t first_nonce, uint32_t count, double* seconds) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        run_phase(handle.start_batch({first_nonce, count}), Phase::cn0, seconds);
    });
}

cnocl_status cnocl_cn1(cnocl_worker* worker, double* seconds) {
    return exclusively(worker, [&](WorkerHandle& handle) { run_phase(handle.batch(), Phase::cn1, seconds); });
}

cnocl_status cnocl_cn2(cnocl_worker* worker, double* seconds) {
    return exclusively(worker, [&](WorkerHandle& handle) { run_phase(handle.batch(), Phase::cn2, seconds); });
}

cnocl_status cnocl_finalize(cnocl_worker* worker, double* seconds) {
    return exclusively(worker, [&](WorkerHandle& handle) { run_phase(handle.batch(), Phase::finalize, seconds); });
}

cnocl_status cnocl_read_state(cnocl_worker* worker, uint32_t slot, uint8_t state[CNOCL_STATE_BYTES]) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        require(state != nullptr, "state");
        std::ranges::copy(handle.batch().state(slot), state);
    });
}

cnocl_status cnocl_read_scratchpad(cnocl_worker* worker, uint32_t slot, void* buffer, size_t* bytes) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        require(bytes != nullptr, "bytes");
        const std::size_t needed = handle.job().algorithm.scratchpad_bytes;
        if (buffer != nullptr) {
            if (*bytes < needed) {
                throw Error{Status::bad_input,
                            fmt::format("the buffer holds {} bytes, and the scratchpad has {}", *bytes, needed)};
            }
            std::ranges::copy(handle.batch().scratchpad(slot), static_cast<std::uint8_t*>(buffer));
        }
        *bytes = needed;
    });
}

cnocl_status cnocl_read_hash(cnocl_worker* worker, uint32_t slot, uint8_t hash[CNOCL_HASH_BYTES]) {
    return exclusively(worker, [&](WorkerHandle& handle) {
        require(hash != nullptr, "hash");
        std::ranges::copy(handle.batch().hash(slot), hash);
    });
}
