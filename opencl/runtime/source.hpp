#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cnocl::opencl {

/// The text of .cl files, by their paths within the embedded folder: "aes.cl", "arch/amd.cl".
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

/// Preprocessor names and their values.
using Defines = std::map<std::string, std::string>;

/// opencl/kernels, as embedded by the build.
[[nodiscard]] EmbeddedFiles kernel_files();

/// One self-contained program text: the defines, then `file` with each `#include "name"` line replaced by that file
/// the first time and by nothing later. Defines that the text never mentions are left out, so that changing one
/// rebuilds only the programs that it affects.
[[nodiscard]] std::string assemble(const EmbeddedFiles& files, std::string_view file, const Defines& defines);

}  // namespace cnocl::opencl
