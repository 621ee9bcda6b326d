#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <climits>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace cnocl::fault_layer {

/// The bytes that each info query gives.
using Answers = std::map<cl_uint, std::string>;

struct PlayedDevice {
    Answers answers;
    std::size_t platform = 0;
    std::uint64_t free_mem = 0;  ///< With no buffers. 0 if the driver does not report it.
};

struct Fault {
    std::string call, effect;
    int device = -1;
    std::string kernel, source;
    std::uint64_t above_bytes = 0;
    long after = 0, times = LONG_MAX;
    cl_int code = CL_OUT_OF_RESOURCES;
    double step_ms = 0;
    std::size_t one_in = 1, record_bytes = 16, first_byte = 0;
    std::string text, with;
};

struct Timing {
    double step_ms = 0, tick_ms = 0;
    bool events_per_flush = false, profiling_blocks = false, queues_take_turns = false;
};

struct Script {
    std::vector<Answers> platforms;
    std::vector<PlayedDevice> devices;
    std::vector<Fault> faults;
    Timing timing;
};

[[nodiscard]] Script read_script(const char* text);

/// A live OpenCL object.
struct Object {
    std::string kind;
    long references = 1;
    int device = -1;
    std::string kernel;                    ///< A kernel's name, or that of the last one launched on a queue.
    std::uint64_t bytes = 0;               ///< Of a buffer.
    std::map<cl_uint, cl_uint> arguments;  ///< A kernel's 32-bit ones.
    std::optional<cl_ulong> said_ns;       ///< How long an event's command is said to have taken.
    bool profiled = false;                 ///< Of a queue and its events.
    std::thread::id builder;               ///< Of a program.
};

struct State {
    State();

    const cl_icd_dispatch* driver = nullptr;
    std::mutex mutex;  ///< Guards the rest, and is never held while the driver is called.
    std::condition_variable new_script;
    std::uint64_t scripts = 0;
    Script script;
    std::map<std::string, long> counts;
    std::map<const void*, Object> objects;
    std::vector<cl_event> gates;  ///< That hung launches wait for.
};

/// Never destroyed, since hung threads outlive main().
[[nodiscard]] State& state();

/// What a fault's conditions are tested against.
struct Site {
    const char* call;
    int device = -1;
    std::string kernel, source;
    std::uint64_t new_bytes = 0;
};

/// Counts the call, and gives the fault that strikes it. Unless it is a launch, a hang happens in here.
[[nodiscard]] std::optional<Fault> strike(const Site& site);

/// The device's position among PoCL's, or -1.
[[nodiscard]] int position_of(cl_device_id device);

/// These fill in their entries of the layer's table.
void play_devices(cl_icd_dispatch& table);
void inject_faults(cl_icd_dispatch& table);

/// The script's `timing`: when launches run and end on the played card. The last two need the state's mutex held.
void timeline_launch(cl_command_queue queue, cl_event event, cl_uint steps);
void timeline_flush(cl_command_queue queue);
[[nodiscard]] bool timeline_has_ended(cl_event event, bool profiled);
[[nodiscard]] long timeline_busy_us();
void timeline_clear();

template <typename T>
[[nodiscard]] std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

/// Gives `bytes` as an info query does.
cl_int answer(const std::string& bytes, std::size_t capacity, void* value, std::size_t* size);

}  // namespace cnocl::fault_layer
