#include "opencl/runtime/program.hpp"

#include <fmt/core.h>

#include <optional>

#include "opencl/runtime/cache.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/os.hpp"

namespace cnocl::opencl {
namespace {

Cache user_cache() {
    return Cache{os::cache_folder()};
}

/// Asking for more than the device's compiler has is an error, and without the option it gives the most it has.
std::string with_standard(const Device& device, const std::string& options) {
    const std::string version = device.handle.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
    const bool older = version.starts_with("OpenCL C 1.0") || version.starts_with("OpenCL C 1.1");
    if (older || options.find("-cl-std=") != std::string::npos) return options;
    return options.empty() ? "-cl-std=CL1.2" : "-cl-std=CL1.2 " + options;
}

/// All that decides what the compiler makes. Like cards share their entries.
std::string recipe(const Description& device, const std::string& source, const std::string& options) {
    return fmt::format("platform: {}, {}\ndevice: {}, {}\ndriver: {}\noptions: {}\nsource:\n{}", device.platform_name,
                       device.platform_version, device.device_name, device.device_version, device.driver_version,
                       options, source);
}

/// By the C call, since the bindings' own fetches the log after every build, and throws if the driver has none.
void compile(const cl::Program& program, const Device& device, const std::string& options) {
    cl_device_id id = device.handle();
    const cl_int code = clBuildProgram(program(), 1, &id, options.c_str(), nullptr, nullptr);
    if (code != CL_SUCCESS) throw cl::Error{code, "clBuildProgram"};
}

std::string build_log(const cl::Program& program, const Device& device) {
    try {
        std::string text = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.handle);
        std::erase_if(text, [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; });
        return text;
    } catch (const cl::Error& error) {
        return "There is no log: " + describe(error);
    }
}

Error build_failure(const Description& device, const cl::Error& error, const std::string& log, const std::string& key) {
    constexpr std::size_t most_quoted = 2000;
    const auto path = user_cache().keep_log(fmt::format("{}\n\n{}", log, key));
    return Error{Status::build_failed,
                 fmt::format("{}: driver {} could not compile a kernel: {}. Try another driver version. {}",
                             label(device), device.driver_version, describe(error),
                             path ? "The build log is in " + path->string()
                                  : "The build log could not be kept; it begins: " + log.substr(0, most_quoted))};
}

/// A driver may refuse a sound binary after an update that left its version strings as they were.
std::optional<cl::Program> from_binary(const cl::Context& context, const Device& device, const std::string& binary,
                                       const std::string& options) {
    try {
        cl::Program program{context, {device.handle}, cl::Program::Binaries{{binary.begin(), binary.end()}}};
        compile(program, device, options);
        return program;
    } catch (const cl::Error& error) {
        log::debug("{}: compiling a cached kernel again: {}", label(device.description), describe(error));
        return std::nullopt;
    }
}

void store_binary(const cl::Program& program, const Device& device, const std::string& key) {
    try {
        // Of the context's devices, only the one that was built for has a binary.
        for (const auto& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
            if (!binary.empty()) user_cache().store(key, std::string{binary.begin(), binary.end()});
        }
    } catch (const cl::Error& error) {
        log::debug("{}: no binary to cache: {}", label(device.description), describe(error));
    }
}

}  // namespace

cl::Program build_program(const cl::Context& context, const Device& device, const std::string& source,
                          const std::string& options, Caching caching) {
    const std::string all_options = with_standard(device, options);
    const std::string key = recipe(device.description, source, all_options);
    if (const auto binary = caching == Caching::on_disk ? user_cache().load(key) : std::nullopt) {
        if (auto program = from_binary(context, device, *binary, all_options)) return std::move(*program);
    }

    cl::Program program{context, source};
    try {
        compile(program, device, all_options);
    } catch (const cl::Error& error) {
        // These two mean a lost device or a full machine, which the caller may outlast.
        if (error.err() == CL_OUT_OF_RESOURCES || error.err() == CL_OUT_OF_HOST_MEMORY) throw;
        throw build_failure(device.description, error, build_log(program, device), key);
    }
    if (caching == Caching::on_disk) store_binary(program, device, key);
    return program;
}

}  // namespace cnocl::opencl
