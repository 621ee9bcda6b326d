#include "cli/probe.hpp"

#include <memory>

#include "cli/command.hpp"

namespace cnocl::cli {
namespace {

template <typename Options>
std::pair<CLI::App&, Options&> add_probe(CLI::App& parent, const std::string& name, const std::string& help,
                                         const std::string& example) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = add_command(parent, name, help, example, options->json);
    add_device_options(command, options->choice);
    command.callback([options, &parent] {
        options->json = options->json || parent.count("--json") > 0;
        run_probe(*options);
    });
    return {command, *options};
}

void declare_int64(CLI::App& parent) {
    const auto [command, options] =
        add_probe<Int64Options>(parent, "int64", "Compare the device's 64-bit mul_hi and mad_sat with the host's",
                                "cnocl probe int64 --seed 7");
    command.add_option("--seed", options.seed, "Seed of the random operands (default 1)")
        ->transform(whole_number(0, UINT64_MAX));
    command.add_option("--count", options.count, "Random cases after the edge cases (default 65536)")
        ->transform(whole_number(0, 1U << 21));
}

void declare_aes(CLI::App& parent) {
    const auto [command, options] = add_probe<AesOptions>(
        parent, "aes", "Encrypt or decrypt a file with AES. This is ECB: for testing devices, not for protecting data",
        "cnocl probe aes --key 000102030405060708090a0b0c0d0e0f plain.bin cipher.bin");
    command.add_option("--key", options.key, "16 or 32 bytes in hex, for AES-128 or AES-256")->required();
    command.add_flag("--decrypt", options.decrypt, "Decrypt instead");
    command.add_option("--order,--aes-order", options.order, "Order of a round's look-ups (default column)")
        ->transform(CLI::IsMember({"column", "table"}, CLI::ignore_case));
    command.add_flag("--time-copy", options.time_copy, "Also time a plain copy within the device's memory");
    command.add_option("IN", options.input, "File of a multiple of 256 bytes")->required();
    command.add_option("OUT", options.output, "File to write, whole or not at all")->required();
}

void declare_sha256d(CLI::App& parent) {
    const auto [command, options] = add_probe<Sha256dOptions>(
        parent, "sha256d", "Search a Bitcoin header's nonces with double SHA-256",
        "cnocl probe sha256d --header $(printf %0160d 0) --start 0 --count 1000000 --target 0000ffff$(printf %056d 0)");
    command.add_option("--header", options.header, "80 bytes in hex; the nonce is the last four")->required();
    command.add_option("--start", options.start, "First nonce")->required()->transform(whole_number(0, UINT32_MAX));
    command.add_option("--count", options.count, "Number of nonces")
        ->required()
        ->transform(whole_number(1, std::uint64_t{1} << 32));
    command.add_option("--target", options.target, "Greatest hash that is a hit: hex, most significant digit first")
        ->required();
}

void declare_ec(CLI::App& parent) {
    const auto [command, options] =
        add_probe<EcOptions>(parent, "ec", "Multiply the base point of a 160-bit elliptic curve by each scalar",
                             "cnocl probe ec --curve secp160r1 1 2 00542d46e7b3daac8aeb81e533873aabd6d74bb710");
    command.add_option("--curve", options.curve, "The curve (default demo160)")
        ->transform(CLI::IsMember({"demo160", "secp160r1"}, CLI::ignore_case));
    command.add_option("--repeat", options.repeat, "Compute each point this many times, to measure a rate")
        ->transform(whole_number(1, 1U << 22));
    command.add_option("SCALAR", options.scalars, "Numbers of up to 168 bits, in hex")->required();
}

void declare(CLI::App& app) {
    CLI::App& probe = *app.add_subcommand("probe", "Run one small program that tries one part of a device");
    probe.footer("Example:\n  cnocl probe int64");
    probe.add_flag("--json")->description("Print the result as JSON");
    probe.require_subcommand(1);
    declare_int64(probe);
    declare_aes(probe);
    declare_sha256d(probe);
    declare_ec(probe);
}

const Registration registration{90, declare};

}  // namespace
}  // namespace cnocl::cli
