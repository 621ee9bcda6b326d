// The few functions that a vendor's own instructions do better. portable.cl says what each one does.
//
// The host sets ARCH, and a USE_ define for each feature; a define that is missing counts as 0. A vendor's file defines
// the functions of the features in use, each with a macro of the same name, and portable.cl supplies the rest.

#include "prelude.cl"

#define ARCH_PORTABLE 0
#define ARCH_NVIDIA 1
#define ARCH_AMD 2
#define ARCH_INTEL 3
#define ARCH_KHRONOS 4

// Which lane of its team each lane reads from. Some hardware takes any lane number, and some only fixed patterns.
typedef enum { ROUTE_ACROSS, ROUTE_NEXT, ROUTE_PICK } RouteKind;
typedef struct {
    RouteKind kind;
    uint mask;  // The bits in which the two lanes' numbers may differ. A constant, like `kind`.
    uint lane;  // The lane that reads.
    uint from;  // The lane that is read.
} Route;

// clang-format off
#include "arch/nvidia.cl"
#include "arch/amd.cl"
#include "arch/sub_groups.cl"
#include "arch/portable.cl"
// clang-format on
