#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "backend/core/job.hpp"

namespace cnocl::test {

/// A file of tests/vectors. The test fails if it is missing or empty.
[[nodiscard]] nlohmann::json load_vectors(const std::string& name);

/// A file of other projects' vectors, which are not part of this tree: from the folder `vectors` under CNOCL_SHARED,
/// or else under ../shared. If it is absent, the test program ends as skipped.
[[nodiscard]] std::optional<nlohmann::json> load_shared_vectors(const std::string& name);

/// The job of a vector that has `algo`, `blob` and `height`.
[[nodiscard]] Job job_of(const nlohmann::json& vector);

/// Prints why something cannot run, and makes the test program end as skipped instead of passed.
void skip(const std::string& reason);
[[nodiscard]] bool anything_skipped();

}  // namespace cnocl::test
