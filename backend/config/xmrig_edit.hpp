#pragma once

#include <string>

namespace cnocl {

/// An XMRig config, changed so that it loads the library and leaves its own OpenCL off.
struct XmrigEdit {
    std::string text;
    bool has_profiles = false;  ///< Its "cuda" section lists cards and sizes already.
};

/// Every other byte stays as it is, so editing the result again changes nothing. `file` names the text in messages.
/// Throws Error (bad_input) with the line and the cause, and never quotes the text, which holds a wallet.
[[nodiscard]] XmrigEdit edit_xmrig_config(std::string text, const std::string& file, const std::string& library);

}  // namespace cnocl
