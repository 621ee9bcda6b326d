#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <utility>

#include "backend/engine/stream/launch_sizer.hpp"
#include "opencl/runtime/cl.hpp"

namespace cnocl {

/// cn/r's main loop with a block height's program compiled in, for the last few heights. For use by one thread.
class CompiledHeights {
public:
    /// Is called on other threads too, and throws if the build fails.
    using Compile = std::function<cl::Kernel(std::uint64_t height)>;

    struct Entry {
        std::uint64_t height = 0;
        std::optional<cl::Kernel> kernel;  ///< Empty if the build failed, so that the interpreter must do.
        bool has_built_next = false;
    };

    CompiledHeights(std::string device_label, Compile compile)
        : label_{std::move(device_label)}, compile_{std::move(compile)} {}

    /// Nothing while the height is yet to be built. Never blocks: it has the height built in the background, and after
    /// that, once, the next one.
    [[nodiscard]] std::optional<Entry> find(std::uint64_t height);

    /// Builds a height now, for find() to find.
    void build(std::uint64_t height);

    /// One for all heights, since their programs take about equally long.
    [[nodiscard]] LaunchSizer& sizer() { return sizer_; }

private:
    [[nodiscard]] bool has(std::uint64_t height) const;
    [[nodiscard]] std::deque<Entry> make_room();
    void start_build(std::uint64_t height);

    std::string label_;
    Compile compile_;
    LaunchSizer sizer_;
    std::deque<Entry> entries_;    ///< The most recently used is last.
    std::future<Entry> building_;  ///< Last, so that a build ends before the members that it reads.
};

}  // namespace cnocl
