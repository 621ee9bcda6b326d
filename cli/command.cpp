#include "cli/command.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>

namespace cnocl::cli {
namespace {

std::multimap<int, Registration::Declare>& registry() {
    static std::multimap<int, Registration::Declare> commands;
    return commands;
}

}  // namespace

Registration::Registration(int position, Declare declare) noexcept {
    registry().emplace(position, declare);
}

void Registration::declare_all(CLI::App& app) {
    for (const auto& [position, declare] : registry()) declare(app);
}

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help, const std::string& example,
                      bool& json) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.footer("Example:\n  " + example);
    command.add_flag("--json", json, "Print the result as JSON");
    return command;
}

void add_device_options(CLI::App& command, DeviceChoice& choice) {
    command.add_option("--device", choice.devices, "Index, PCI address, part of a name, or all; several with commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option_function<std::string>(
        "--config", [&choice](const std::string& path) { choice.config = path; }, "Config file to use");
}

CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
    const auto to_decimal = [=](std::string& text) -> std::string {
        const bool hex = text.starts_with("0x") || text.starts_with("0X");
        const char* const end = text.data() + text.size();
        std::uint64_t value = 0;
        const auto [stop, error] = std::from_chars(text.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
        if (error != std::errc{} || stop != end || value < least || value > most) {
            return fmt::format("{:?} is not a whole number from {} to {}", text, least, most);
        }
        text = std::to_string(value);
        return {};
    };
    return CLI::Validator{to_decimal, ""};
}

}  // namespace cnocl::cli
