#include "backend/xmrig/plugin.hpp"

#include <array>
#include <mutex>
#include <thread>

#include "backend/mining/lasting_engines.hpp"
#include "backend/xmrig/context.hpp"
#include "backend/xmrig/rig.hpp"
#include "support/error.hpp"
#include "support/handles.hpp"
#include "support/log.hpp"

using namespace cnocl;
using xmrig::Context;

namespace {

constexpr std::uint32_t plugin_api = 4;
constexpr std::uint32_t opencl_1_2 = 1020;  // XMRig prints it as the driver's and the runtime's version.

/// What an XmrigContext stands for.
struct ContextHandle {
    ContextHandle(std::uint32_t index, std::int32_t bfactor, std::int32_t bsleep) : context{index, bfactor, bsleep} {}

    void fail(log::Level level, std::string_view message) noexcept {
        error[message.copy(error.data(), error.size() - 1)] = '\0';
        log::write(level, message);
    }

    std::mutex mutex;
    Context context;
    std::array<char, 2048> error{};  ///< Of fixed size, so that a lack of memory can be reported too.
};

using ContextHandles = Handles<XmrigContext, ContextHandle>;

/// Runs `call` on the context, one thread at a time. Whatever it throws becomes false and the context's last error.
template <typename Call>
bool attempt(XmrigContext* handle, const Call& call) noexcept {
    const std::shared_ptr<ContextHandle> held = ContextHandles::all().find(handle);
    if (!held) return false;
    const std::scoped_lock lock{held->mutex};
    try {
        call(held->context);
        return true;
    } catch (const xmrig::Declined& reason) {
        held->fail(log::Level::debug, reason.what());
    } catch (const std::bad_alloc&) {
        held->fail(log::Level::error, "the computer is short of memory; close other programs");
    } catch (const std::exception& error) {
        held->fail(log::Level::error, error.what());
    } catch (...) {
        held->fail(log::Level::error, "an unknown exception was thrown");
    }
    return false;
}

template <typename T>
T property_as(XmrigContext* handle, std::uint32_t property) {
    T value = 0;
    attempt(handle, [&](const Context& context) { value = static_cast<T>(context.property(property)); });
    return value;
}

bool decline(XmrigContext* handle) {
    return attempt(handle, [](const Context&) { throw xmrig::Declined{"cnocl mines neither RandomX nor KawPow"}; });
}

}  // namespace

std::uint32_t version(std::uint32_t which) {
    return which == 0 ? plugin_api : opencl_1_2;
}

void init() {}

const char* pluginVersion() {
    return "cnocl-" CNOCL_VERSION;
}

std::uint32_t deviceCount() {
    try {
        // Cards keep cnocl's indexes. XMRig passes over those in between, whose deviceInfo fails.
        return xmrig::Rig::get().device_count();
    } catch (...) {
        return 0;
    }
}

XmrigContext* alloc(std::uint32_t device, std::int32_t bfactor, std::int32_t bsleep) {
    try {
        return ContextHandles::all().add(std::make_shared<ContextHandle>(device, bfactor, bsleep));
    } catch (...) {
        return nullptr;
    }
}

void release(XmrigContext* handle) {
    try {
        if (ContextHandles::all().remove(handle)) LastingEngines::get().settle();
    } catch (const std::exception& error) {
        log::write(log::Level::error, error.what());
    }
}

const char* lastError(XmrigContext* handle) {
    const std::shared_ptr<ContextHandle> held = ContextHandles::all().find(handle);
    return held ? held->error.data() : "the context is null or released";
}

const char* deviceName(XmrigContext* handle) {
    const char* name = "";
    attempt(handle, [&](const Context& context) { name = context.name().c_str(); });
    return name;
}

std::int32_t deviceInt(XmrigContext* handle, std::uint32_t property) {
    return property_as<std::int32_t>(handle, property);
}

std::uint32_t deviceUint(XmrigContext* handle, std::uint32_t property) {
    return property_as<std::uint32_t>(handle, property);
}

std::uint64_t deviceUlong(XmrigContext* handle, std::uint32_t property) {
    return property_as<std::uint64_t>(handle, property);
}

bool deviceInfo(XmrigContext* handle, std::int32_t blocks, std::int32_t threads, std::uint32_t algorithm,
                std::int32_t /*dataset_host*/) {
    return attempt(handle, [&](Context& context) { context.configure(blocks, threads, algorithm); });
}

bool deviceInit(XmrigContext* handle) {
    return attempt(handle, [](Context& context) { context.start(); });
}

bool setJob(XmrigContext* handle, const void* blob, std::size_t size, std::uint32_t algorithm) {
    return attempt(handle, [&](Context& context) { context.set_job(blob, size, algorithm); });
}

bool cnHash(XmrigContext* handle, std::uint32_t first_nonce, std::uint64_t height, std::uint64_t target,
            std::uint32_t* count, std::uint32_t* nonces) {
    if (count != nullptr) *count = 0;
    return attempt(handle, [&](Context& context) {
        if (count == nullptr || nonces == nullptr) throw Error{Status::bad_input, "cnHash was given a null pointer"};
        const std::span<std::uint32_t, xmrig::most_nonces_per_call> results{nonces, xmrig::most_nonces_per_call};
        try {
            *count = context.thread().hash(first_nonce, height, target, results);
        } catch (const std::bad_alloc&) {
            // That may pass, and XMRig never starts a thread again that has failed.
            log::write(log::Level::error, "the computer is short of memory; close other programs");
            std::this_thread::sleep_for(WorkQueue::longest_idle_wait);
        }
    });
}

bool rxHash(XmrigContext* handle, std::uint32_t, std::uint64_t, std::uint32_t*, std::uint32_t*) {
    return decline(handle);
}

bool rxPrepare(XmrigContext* handle, const void*, std::size_t, bool, std::uint32_t) {
    return decline(handle);
}

bool kawPowHash(XmrigContext* handle, std::uint8_t*, std::uint64_t, std::uint32_t*, std::uint32_t*, std::uint32_t*) {
    return decline(handle);
}

bool kawPowPrepare_v2(XmrigContext* handle, const void*, std::size_t, const void*, std::size_t, std::uint32_t,
                      const std::uint64_t*) {
    return decline(handle);
}

bool kawPowStopHash(XmrigContext* handle) {
    return decline(handle);
}
