// The calls that need no device.

#include <cnocl/cnocl.h>

#include <algorithm>
#include <tuple>

#include "backend/api/boundary.hpp"
#include "backend/reference/hash.hpp"
#include "support/log.hpp"

using namespace cnocl;

static_assert(CNOCL_LOG_ERROR == static_cast<int>(cnocl::log::Level::error) &&
              CNOCL_LOG_DEBUG == static_cast<int>(cnocl::log::Level::debug));

uint32_t cnocl_api_version() {
    return CNOCL_API_VERSION;
}

const char* cnocl_version() {
    return CNOCL_VERSION;
}

const char* cnocl_algorithm_name(uint32_t index) {
    return index < algorithms().size() ? algorithms()[index].name.data() : nullptr;  // The names are literals.
}

void cnocl_set_log_callback(cnocl_log_fn on_message, void* user) {
    const auto receiver = [=](cnocl::log::Level level, const std::string& message) {
        on_message(user, static_cast<std::int32_t>(level), message.c_str());
    };
    std::ignore =
        api::guarded([&] { cnocl::log::set_receiver(on_message != nullptr ? receiver : cnocl::log::Receiver{}); });
}

cnocl_status cnocl_hash_reference(const char* algorithm, const void* blob, size_t blob_bytes, uint64_t height,
                                  uint8_t hash[CNOCL_HASH_BYTES]) {
    return api::guarded([&] {
        api::require(algorithm != nullptr, "algorithm");
        api::require(hash != nullptr, "hash");
        const Job job{algorithm_named(algorithm), copy_blob(blob, blob_bytes), height};
        check_hashable(job);
        std::ranges::copy(reference::hash(job), hash);
    });
}
