#include "backend/reference/instruction_set.hpp"

namespace cnocl::reference {

/// It must ask for every feature that dispatch.hpp names.
InstructionSet best_instruction_set() {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("sse4.1")) return InstructionSet::plain;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
        return InstructionSet::aes;
    }
    return __builtin_cpu_supports("avx512f") ? InstructionSet::avx512 : InstructionSet::avx2;
#else
    return InstructionSet::plain;
#endif
}

}  // namespace cnocl::reference
