#include "backend/engine/stream/final_hash_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>

#include "backend/core/words.hpp"
#include "backend/engine/stream/batch_format.hpp"
#include "backend/engine/stream/buffers.hpp"
#include "backend/reference/hash.hpp"
#include "opencl/runtime/wait.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

/// In the order in which a state's lowest two bits choose them.
constexpr std::array final_hash_names{"BLAKE", "Groestl", "JH", "Skein"};

/// Eight states for each function, with which Groestl looks up every entry of its S-box many times.
constexpr std::uint32_t test_states = 32;

Bytes made_up_slots() {
    Bytes slots(std::size_t{test_states} * batch_format::slot_size);
    std::ranges::generate(slots,
                          [random = std::minstd_rand{}]() mutable { return static_cast<std::uint8_t>(random()); });
    for (std::uint8_t slot = 0; slot < test_states; ++slot) slots[std::size_t{slot} * batch_format::slot_size] = slot;
    return slots;
}

}  // namespace

void test_final_hashes(Kernels& kernels, const Settings& settings) {
    const Algorithm& algorithm = kernels.algorithm();
    const cl::CommandQueue queue{kernels.context(), kernels.device().handle};
    Buffers buffers;  // The last kernel reads no scratchpad, so the smallest will do.
    buffers.reserve(kernels.context(), kernels.device().description, algorithm.shrunken(1024, 1),
                    {.intensity = test_states, .worksize = 1});

    const Bytes slots = made_up_slots();
    const batch_format::Input input{.threshold = UINT64_MAX, .live_hashes = test_states};
    struct {
        std::array<std::uint32_t, 2> counters{};
        std::array<Result, test_states> results;
    } output;
    queue.enqueueWriteBuffer(buffers.slots(), CL_TRUE, 0, slots.size(), slots.data());
    queue.enqueueWriteBuffer(buffers.input(), CL_TRUE, 0, sizeof input, &input);
    queue.enqueueWriteBuffer(buffers.output(), CL_TRUE, 0, sizeof output, &output);

    const Stage stage = stages_of(kernels.device().description, algorithm, settings).back();
    cl::Kernel& kernel = kernels.of(stage).handle;
    buffers.bind(kernel, test_states, 0, 1);
    cl::Event event;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, round_up(test_states, stage.group_hashes), stage.group_hashes,
                               nullptr, &event);
    opencl::wait_for(event, std::chrono::milliseconds{settings.deadline_ms});
    queue.enqueueReadBuffer(buffers.output(), CL_TRUE, 0, sizeof output, &output);

    std::ranges::sort(output.results, {}, &Result::slot);
    for (std::uint32_t slot = 0; slot < test_states; ++slot) {
        const auto state = load<State>(&slots[std::size_t{slot} * batch_format::slot_size]);
        if (output.results.at(slot).hash == reference::finalize(algorithm, state)) continue;
        const char* const function = algorithm.base == Base::gpu ? "cn/gpu" : final_hash_names.at(slot % 4);
        throw Error{Status::wrong_result, fmt::format("the final hash ({}) differs from the reference's", function)};
    }
}

}  // namespace cnocl
