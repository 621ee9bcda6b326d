#pragma once

namespace cnocl::test {

/// How many random cases a property test tries. A sanitizer makes each over ten times as slow, so it gets a tenth.
[[nodiscard]] constexpr unsigned rounds(unsigned usual) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return usual / 10;
#else
    return usual;
#endif
}

}  // namespace cnocl::test
