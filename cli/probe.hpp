#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "backend/plan/device_selection.hpp"

/// What each `cnocl probe` command is told, and the function that carries it out.
namespace cnocl::cli {

struct ProbeOptions {
    DeviceChoice choice;
    bool json = false;
};

struct Int64Options : ProbeOptions {
    std::uint64_t seed = 1;
    std::size_t count = 65536;
};

struct AesOptions : ProbeOptions {
    std::string key;
    std::filesystem::path input;
    std::filesystem::path output;
    std::string order = "column";
    bool decrypt = false;
    bool time_copy = false;
};

struct Sha256dOptions : ProbeOptions {
    std::string header;
    std::string target;
    std::uint32_t start = 0;
    std::uint64_t count = 0;
};

struct EcOptions : ProbeOptions {
    std::string curve = "demo160";
    std::vector<std::string> scalars;
    std::size_t repeat = 1;
};

void run_probe(const Int64Options& options);
void run_probe(const AesOptions& options);
void run_probe(const Sha256dOptions& options);
void run_probe(const EcOptions& options);

}  // namespace cnocl::cli
