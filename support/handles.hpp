#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace cnocl {

/// Objects that C callers know by an opaque `Handle*`. A handle is a number that is never used again, so a null, stale
/// or made-up one finds nothing, and an object outlives the calls that are using it. Thread-safe.
template <typename Handle, typename Object>
class Handles {
public:
    /// Never destroyed: at exit, other threads may still be in a call, and the driver may be gone already.
    [[nodiscard]] static Handles& all() {
        static auto* const handles = new Handles;
        return *handles;
    }

    [[nodiscard]] Handle* add(const std::shared_ptr<Object>& object) {
        const std::scoped_lock lock{mutex_};
        auto* const handle = reinterpret_cast<Handle*>(++last_);
        objects_.emplace(handle, object);
        return handle;
    }

    [[nodiscard]] std::shared_ptr<Object> find(Handle* handle) {
        const std::scoped_lock lock{mutex_};
        const auto found = objects_.find(handle);
        return found == objects_.end() ? nullptr : found->second;
    }

    /// Returns the object, so that it is destroyed outside the lock.
    std::shared_ptr<Object> remove(Handle* handle) {
        const std::scoped_lock lock{mutex_};
        const auto node = objects_.extract(handle);
        return node.empty() ? nullptr : node.mapped();
    }

private:
    std::mutex mutex_;
    std::uintptr_t last_ = 0;
    std::map<Handle*, std::shared_ptr<Object>> objects_;
};

}  // namespace cnocl
