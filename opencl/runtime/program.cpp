#include "opencl/runtime/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "opencl/runtime/cache.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace cnocl::opencl {
namespace {

Cache user_cache() {
    return Cache{build_log_folder()};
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

/// The first line that speaks of an error, or else the first that says anything.
std::string first_error(const std::string& log) {
    constexpr std::size_t most_quoted = 400;
    std::size_t at = lower_case(log).find("error");
    if (at == std::string::npos) at = log.find_first_not_of(" \t\n");
    if (at == std::string::npos) return "the log is empty";
    const std::size_t start = log.rfind('\n', at) + 1;  // With no line before, npos + 1 is 0.
    return printable(log.substr(start, std::min(log.find('\n', at) - start, most_quoted)));
}

/// Debian's rocm-opencl-icd does not depend on the package with clang's headers, whose path has clang's version.
std::string cure_for(const std::string& error) {
    if (error.find("opencl-c-base.h") == std::string::npos) {
        return "Try another driver version, and report it with the file that cnocl report writes";
    }
    constexpr std::string_view folder = "/llvm-";
    const std::size_t at = error.find(folder);
    const long version = at == std::string::npos ? 0 : std::strtol(&error[at + folder.size()], nullptr, 10);
    return fmt::format("The driver lacks clang's headers: on Debian and Ubuntu, install libclang-common-{}-dev",
                       version > 0 ? std::to_string(version) : "VERSION");
}

Error build_failure(const Description& device, const cl::Error& error, const std::string& log, const std::string& key) {
    const auto path = user_cache().keep_log(fmt::format("{}\n\n{}", log, key));
    const std::string quoted = first_error(log);
    return Error{Status::build_failed,
                 fmt::format("{}: driver {} could not compile a kernel: {}: {}. {}. {}", label(device),
                             device.driver_version, describe(error), quoted, cure_for(quoted),
                             path ? "The build log is in " + path->string() : "The build log could not be kept")};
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

std::filesystem::path build_log_folder() {
    return os::cache_folder();
}

cl::Program build_program(const cl::Context& context, const Device& device, const std::string& source,
                          const std::string& options, Caching caching) {
    // Without -w, some compilers print a count of their warnings on the host's standard error.
    const std::string all_options = "-w " + with_standard(device, options);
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
