#include "cli/hash.hpp"

#include <fmt/core.h>

#include <memory>

#include "backend/engine/worker.hpp"
#include "backend/reference/hash.hpp"
#include "cli/cards.hpp"

namespace cnocl::cli {
namespace {

Hash hash_on_device(const Job& job, const DeviceChoice& choice) {
    Worker worker{std::make_shared<Engine>(cards_for(choice, job.algorithm).front())};
    worker.set_job(job);
    return worker.hash();
}

}  // namespace

void run_hash(const HashOptions& options) {
    const Job job = options.job.job();
    check_hashable(job);
    const std::string hash = to_hex(options.cpu ? reference::hash(job) : hash_on_device(job, options.choice));
    fmt::print("{}\n", options.json ? fmt::format(R"({{"hash": "{}"}})", hash) : hash);
}

}  // namespace cnocl::cli
