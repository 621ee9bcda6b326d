#pragma once

namespace cnocl::test {

/// How many random cases a property test tries. AddressSanitizer makes each over ten times as slow, so it gets a tenth.
[[nodiscard]] constexpr unsigned rounds(unsigned usual) {
#ifdef __SANITIZE_ADDRESS__
    return usual / 10;
#else
    return usual;
#endif
}

}  // namespace cnocl::test
