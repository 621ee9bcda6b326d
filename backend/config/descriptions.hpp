#pragma once

#include <vector>

#include "backend/config/document.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl {

inline constexpr std::size_t most_described_devices = 100;

/// The descriptions of the devices in this machine. Throws as find_devices() does.
[[nodiscard]] std::vector<opencl::Description> describe_devices();

/// The same, but with no working driver it logs why and gives none.
[[nodiscard]] std::vector<opencl::Description> describe_devices_if_any();

/// The same as describe_devices(), but it starts no driver in this process: a short-lived child asks instead. A driver
/// does not survive a fork, and the OpenCL loader looks for drivers only once in a process.
[[nodiscard]] std::vector<opencl::Description> describe_devices_in_child();

/// Where the remembered devices are stored.
[[nodiscard]] std::filesystem::path remembered_file();

/// Stores the devices for remembered_devices(). A failure is only logged.
void remember_devices(std::vector<opencl::Description> devices);

/// The remembered GPUs that none of these has taken the place of. Throws Error (no_device) if no GPU is left.
[[nodiscard]] std::vector<opencl::Description> missing_gpus(const std::vector<opencl::Description>& found);

/// Those that were there when a miner last started or `cnocl setup` last ran; perhaps none.
[[nodiscard]] std::vector<opencl::Description> remembered_devices();

/// A file with one device description, or with a list of them as `cnocl devices --json` prints it. Never empty.
/// Throws Error (bad_input) with the line and the field.
[[nodiscard]] std::vector<opencl::Description> parse_descriptions(const Document& document);

}  // namespace cnocl
