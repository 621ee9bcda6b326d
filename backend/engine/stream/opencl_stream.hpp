#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backend/engine/stream/buffers.hpp"
#include "backend/engine/stream/kernel_cache.hpp"
#include "backend/engine/stream/launch_queue.hpp"
#include "backend/engine/stream/stream.hpp"

namespace cnocl {

/// A stream on a real device. Only configure() may come first.
class OpenclStream final : public Stream {
public:
    explicit OpenclStream(KernelCache& cache) : cache_{cache} {}

    void configure(const Algorithm& algorithm, const Settings& settings, bool among_others) override;
    bool choose_kernels(const Job& job) override;
    void start(const Batch& batch, double mark) override;
    void advance(Phase last) override;
    void collect() override;
    void abandon() override { stage_ = stages_.size(); }
    [[nodiscard]] bool idle() const override { return !queue_ || queue_->empty(); }
    [[nodiscard]] double progress() const override { return progress_; }
    [[nodiscard]] double estimated_progress() const override {
        return queue_ ? queue_->estimate_progress(progress_) : progress_;
    }
    [[nodiscard]] Clock::time_point deadline() const override;
    [[nodiscard]] std::vector<Result> read_results() override;
    [[nodiscard]] Times take_times() override { return queue_->take_times(); }
    [[nodiscard]] std::uint64_t memory_bytes() const override { return buffers_.bytes(); }
    void free_memory() override { buffers_ = {}; }

    // For running and inspecting one phase at a time.

    [[nodiscard]] Kernels& kernels() { return *kernels_; }
    [[nodiscard]] const Settings& settings() const { return settings_; }
    void reserve(std::uint32_t hashes);
    [[nodiscard]] State read_state(std::uint32_t slot);
    [[nodiscard]] Bytes read_scratchpad(std::uint32_t slot);

private:
    [[nodiscard]] double longest_launch_s() const { return settings_.launch_ms * 1e-3; }
    bool look_for_compiled_height();
    void launch();
    void finalize_on_cpu(std::vector<Result>& results);

    KernelCache& cache_;
    std::shared_ptr<Kernels> kernels_;
    Settings settings_;
    bool among_others_ = false;
    std::optional<LaunchQueue> queue_;
    Buffers buffers_;

    // The batch.
    std::vector<Stage> stages_;
    std::uint32_t batch_id_ = 0;
    std::uint32_t hashes_ = 0;         ///< As asked for.
    std::uint32_t padded_hashes_ = 0;  ///< In whole work-groups.
    std::uint32_t mark_step_ = 0;
    bool finalizes_on_cpu_ = false;
    double progress_ = 0;
    std::optional<std::uint64_t> awaited_height_;  ///< cn/r's, while it is being compiled.
    std::optional<cl::Kernel> compiled_height_;

    // Where the next launch begins.
    std::size_t stage_ = 0;
    std::uint32_t step_ = 0;
    std::uint32_t tally_ = 0;
};

}  // namespace cnocl
