#pragma once

#include "backend/config/xmrig/recorded_edit.hpp"

namespace cnocl {

/// Takes back the recorded changes, but for those to members that have been changed again since, and ends the record.
void undo_xmrig_setup(RecordedEdit& config);

}  // namespace cnocl
