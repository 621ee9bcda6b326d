#include "cli/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/engine/heat_guard.hpp"
#include "cli/cards.hpp"
#include "cli/output.hpp"
#include "opencl/probes/aes.hpp"
#include "opencl/probes/ec.hpp"
#include "opencl/probes/int64.hpp"
#include "opencl/probes/sha256d.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/process.hpp"
#include "support/status_line.hpp"

namespace cnocl::cli {
namespace {

namespace aes = probes::aes;
namespace ec = probes::ec;

/// The card that a probe runs on. It is cool enough for work at first, and after each wait_until_cool().
class ProbedCard {
public:
    explicit ProbedCard(const ProbeOptions& options) : card_{first_of(choose_cards(options.choice))} {
        wait_until_cool();
    }

    [[nodiscard]] const opencl::Device& device() const { return card_.device; }
    void wait_until_cool() { heat_guard_.wait_until_cool(limits_); }

private:
    static Card first_of(const std::vector<Card>& cards) {
        if (cards.size() > 1) log::info("a probe runs on one device: taking the first; --device chooses another");
        return cards.front();
    }

    Card card_;
    RunLimits limits_ = strictest_limits(card_);
    HeatGuard heat_guard_{card_.device.description};
};

void print(const ProbeOptions& options, const opencl::Device& device, Json result, const std::string& text) {
    result["device"] = device.description.index;
    result["device_name"] = device.description.device_name;
    fmt::print("{}", options.json ? json_text(result) : fmt::format("{}\n{}\n", label(device.description), text));
}

/// A number in hex with any count of digits, as `size` bytes with the most significant first.
Bytes number_from_hex(std::string text, std::size_t size, const std::string& what) {
    if (text.starts_with("0x") || text.starts_with("0X")) text.erase(0, 2);
    if (text.empty() || text.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
        throw Error{Status::bad_input, fmt::format("{} is not hex: {:?}; use only 0-9 and a-f", what, text)};
    }
    text.erase(0, text.find_first_not_of('0'));
    if (text.size() > 2 * size) {
        throw Error{Status::bad_input,
                    fmt::format("{} is too large: it may have {} bytes ({} hex digits)", what, size, 2 * size)};
    }
    return from_hex(std::string(2 * size - text.size(), '0') + text);
}

std::uint64_t size_of(const std::filesystem::path& path) {
    std::error_code cause;
    const std::uint64_t size = std::filesystem::file_size(path, cause);
    if (!cause && std::ifstream{path}.is_open()) return size;
    throw Error{Status::bad_input, fmt::format("cannot read {}: {}; IN must be an ordinary file", path.string(),
                                               cause ? cause.message() : "it cannot be opened")};
}

void pass_file(ProbedCard& card, aes::Cipher& cipher, const std::filesystem::path& path, std::uint64_t bytes,
               std::FILE* output) {
    std::ifstream input{path, std::ios::binary};
    std::string piece;
    for (; bytes > 0 && std::ferror(output) == 0; bytes -= piece.size()) {
        piece.resize(std::min<std::uint64_t>(bytes, cipher.piece_bytes()));
        if (!input.read(piece.data(), std::ssize(piece))) {
            throw Error{Status::file_failed, fmt::format("cannot read {} to its end", path.string())};
        }
        card.wait_until_cool();
        cipher.apply({reinterpret_cast<std::uint8_t*>(piece.data()), piece.size()});
        std::fwrite(piece.data(), 1, piece.size(), output);
        if (os::interrupted()) throw Error{Status::cancelled, "interrupted; no output was kept"};
    }
}

/// The scalars, over and over, so that neighbouring work-items differ.
std::vector<ec::Scalar> scalars_of(const EcOptions& options) {
    constexpr std::size_t most = std::size_t{1} << 22;
    if (options.scalars.size() * options.repeat > most) {
        throw Error{Status::bad_input, fmt::format("that makes over {} points; lower --repeat", most)};
    }
    std::vector<ec::Scalar> scalars(options.scalars.size() * options.repeat);
    for (std::size_t i = 0; i < options.scalars.size(); ++i) {
        const Bytes bytes = number_from_hex(options.scalars[i], sizeof(ec::Scalar), fmt::format("scalar {}", i + 1));
        for (std::size_t copy = i; copy < scalars.size(); copy += options.scalars.size()) {
            std::ranges::copy(bytes, scalars[copy].begin());
        }
    }
    return scalars;
}

Json to_json(const ec::Scalar& scalar, const ec::Point& point) {
    const auto text = [&](const ec::Number& number) {
        return point.is_infinity() ? Json{} : Json(ec::to_string(number));
    };
    return {{"k", to_hex(scalar)}, {"infinity", point.is_infinity()}, {"x", text(point.x)},
            {"y", text(point.y)},  {"x_mont", text(point.x_mont)},    {"y_mont", text(point.y_mont)}};
}

std::string to_text(const ec::Scalar& scalar, const ec::Point& point) {
    if (point.is_infinity()) return fmt::format("k {}\n  infinity\n", to_hex(scalar));
    return fmt::format("k {}\n  x {}  x_mont {}\n  y {}  y_mont {}\n", to_hex(scalar), ec::to_string(point.x),
                       ec::to_string(point.x_mont), ec::to_string(point.y), ec::to_string(point.y_mont));
}

}  // namespace

void run_probe(const Int64Options& options) {
    constexpr std::size_t most_shown = 20;
    const opencl::Device device = ProbedCard{options}.device();
    const auto cases = probes::int64::make_cases(options.seed, options.count);
    const auto mismatches = probes::int64::compare(device, cases);
    const std::size_t results = cases.size() * probes::int64::operations.size();

    Json failures = Json::array();
    std::string text;
    for (const auto& mismatch : std::span{mismatches}.first(std::min(most_shown, mismatches.size()))) {
        failures.push_back(to_string(mismatch));
        text += to_string(mismatch) + '\n';
    }
    print(options, device,
          {{"ok", mismatches.empty()}, {"results", results}, {"wrong", mismatches.size()}, {"failures", failures}},
          fmt::format("{}{}: {} of {} results of mul_hi and mad_sat agree with the host", text,
                      mismatches.empty() ? "pass" : "FAIL", results - mismatches.size(), results));
    if (mismatches.empty()) return;
    throw Error{
        Status::wrong_result,
        std::ranges::all_of(mismatches, probes::int64::is_known_flaw)
            ? "the driver's signed mad_sat misses some overflows; this flaw is known, and mining does not use mad_sat"
            : "the device's 64-bit built-ins give wrong results; try another driver version"};
}

void run_probe(const AesOptions& options) {
    const aes::Task task{.key = from_hex(options.key, "the key"),
                         .data_bytes = size_of(options.input),
                         .direction = options.decrypt ? aes::Direction::decrypt : aes::Direction::encrypt,
                         .order = options.order == "table" ? aes::Order::table : aes::Order::column};
    aes::validate(task);
    check_holds_no_wallet(options.output);
    ProbedCard card{options};
    const opencl::Device& device = card.device();
    aes::Cipher cipher{device, task};
    os::catch_interrupts();
    replace_file(options.output,
                 [&](std::FILE* output) { pass_file(card, cipher, options.input, task.data_bytes, output); });

    const aes::Times times = cipher.times();
    const double rate = static_cast<double>(task.data_bytes) / times.kernel;
    Json result{{"kernel_ms", 1e3 * times.kernel},
                {"total_ms", 1e3 * times.total},
                {"bytes", task.data_bytes},
                {"kernel_bytes_per_s", rate}};
    std::string text =
        fmt::format("{} {} bytes with AES-{}\nkernel {:.3f} ms ({:.2f} GB/s)\ntotal {:.3f} ms, with copies",
                    options.decrypt ? "decrypted" : "encrypted", task.data_bytes, 8 * task.key.size(),
                    1e3 * times.kernel, rate / 1e9, 1e3 * times.total);
    if (options.time_copy) {
        const double copy_rate = static_cast<double>(cipher.piece_bytes()) / cipher.copy_seconds();
        result["copy_bytes_per_s"] = copy_rate;
        text += fmt::format("\nplain copy {:.2f} GB/s", copy_rate / 1e9);
    }
    print(options, device, result, text);
}

void run_probe(const Sha256dOptions& options) {
    const probes::sha256d::Search search{from_hex(options.header, "the header"),
                                         number_from_hex(options.target, 32, "the target"), options.start,
                                         options.count};
    validate(search);
    ProbedCard card{options};
    const opencl::Device& device = card.device();
    StatusLine line;
    const auto [hits, seconds] = run(device, search, [&](std::uint64_t done) {
        line.show(fmt::format("{} of {} nonces", done, search.count));
        card.wait_until_cool();
    });
    line.erase();

    const double rate = static_cast<double>(search.count) / seconds;
    std::string text;
    if (!options.json) {
        for (const std::uint32_t nonce : hits) {
            text += fmt::format("nonce {} hash {}\n", nonce, to_hex(probes::sha256d::hash(search.header, nonce)));
        }
    }
    print(options, device, {{"hits", hits}, {"kernel_ms", 1e3 * seconds}, {"hashes_per_s", rate}},
          fmt::format("{}{} of {} nonces hit; kernel {:.3f} ms ({:.1f} MH/s)", text, hits.size(), search.count,
                      1e3 * seconds, rate / 1e6));
}

void run_probe(const EcOptions& options) {
    const std::vector<ec::Scalar> scalars = scalars_of(options);
    const opencl::Device device = ProbedCard{options}.device();
    const ec::Products products =
        multiply(device, *std::ranges::find(ec::curves, options.curve, &ec::Curve::name), scalars);
    const auto repeats = std::span{products.points}.subspan(options.scalars.size());
    if (!std::equal(repeats.begin(), repeats.end(), products.points.begin())) {
        throw Error{Status::wrong_result, label(device.description) + " gave different points for one scalar"};
    }

    const opencl::Description& facts = device.description;
    std::string text = fmt::format(
        "device limits: {} compute units, groups of {}, {} bytes of local memory\n"
        "kernel limits: groups of {}, {} bytes of local memory used\nlaunch: {} work-items in groups of {}, on {}\n",
        facts.compute_units, facts.max_work_group_size, facts.local_mem, products.kernel_max_group_size,
        products.kernel_local_bytes, scalars.size(), products.group_size, options.curve);
    Json points = Json::array();
    for (std::size_t i = 0; i < options.scalars.size(); ++i) {
        points.push_back(to_json(scalars[i], products.points[i]));
        text += to_text(scalars[i], products.points[i]);
    }
    const double rate = static_cast<double>(scalars.size()) / products.kernel_seconds;
    print(options, device,
          {{"curve", options.curve},
           {"points", points},
           {"kernel_ms", 1e3 * products.kernel_seconds},
           {"points_per_s", rate},
           {"compute_units", facts.compute_units},
           {"max_work_group_size", facts.max_work_group_size},
           {"local_mem", facts.local_mem},
           {"kernel_work_group_size", products.kernel_max_group_size},
           {"kernel_local_mem", products.kernel_local_bytes}},
          fmt::format("{}kernel {:.3f} ms ({:.0f} points/s)", text, 1e3 * products.kernel_seconds, rate));
}

}  // namespace cnocl::cli
