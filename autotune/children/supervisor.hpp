#pragma once

#include "autotune/children/child.hpp"
#include "autotune/search/journal.hpp"

namespace cnocl::autotune {

/// Has child processes carry the journal's last run to its end, and shows their progress. A child that crashes or hangs
/// is replaced, and that goes into the journal as its candidate's trial. The goal's seconds are on the wall's clock.
/// Throws Error: cancelled after Ctrl-C, or what has ended the search.
void supervise_search(const ChildTask& task, const Space& space, const Journal& journal);

}  // namespace cnocl::autotune
