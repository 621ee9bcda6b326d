#pragma once

#include <cstddef>

namespace cnocl::reference {

template <typename T, std::size_t bytes>
struct VectorType {
    using Type [[gnu::vector_size(bytes)]] = T;
};

/// The compiler's own vector: operators work element by element, on any processor.
///
/// How one of more than 16 bytes is passed depends on the instruction set, so every function that takes or returns one
/// by value must be `always_inline`. An array of vectors stays in registers only if the loops over it are unrolled,
/// which GCC does when asked.
template <typename T, std::size_t bytes>
using Vector = typename VectorType<T, bytes>::Type;

/// The same bits as another type. Unlike std::bit_cast, this is always inlined.
template <typename To, typename From>
[[nodiscard, gnu::always_inline]] constexpr To as(const From& x) {
    return __builtin_bit_cast(To, x);
}

}  // namespace cnocl::reference
