#include "backend/engine/shared_engine.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "support/error.hpp"

namespace cnocl {
namespace {

struct Tenancy {
    std::weak_ptr<Engine> engine;
    std::optional<std::filesystem::path> config;
};

struct Registry {
    std::mutex mutex;
    std::map<cl_device_id, Tenancy> devices;
};

}  // namespace

std::shared_ptr<Engine> shared_engine(const Card& card, const std::optional<std::filesystem::path>& config) {
    static Registry& registry = *new Registry;  // Never destroyed: a host's threads may outlast main().
    const std::scoped_lock lock{registry.mutex};
    Tenancy& tenancy = registry.devices[card.device.handle()];
    std::shared_ptr<Engine> engine = tenancy.engine.lock();
    if (!engine) {
        engine = std::make_shared<Engine>(card);
        tenancy = {engine, config};
    } else if (tenancy.config != config) {
        throw Error{Status::bad_input,
                    fmt::format("{} is in use with another config; name the same one, or close its workers first",
                                label(card.device.description))};
    }
    return engine;
}

}  // namespace cnocl
