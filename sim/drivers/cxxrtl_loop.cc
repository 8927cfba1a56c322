// Clocks a CXXRTL design over rows of inputs, and records a row of outputs at each rising edge.
// ports.h defines INPUTS(X) and OUTPUTS(X), which apply X to each port and its count of values,
// and SETTLES_IN_ONE_PASS, which says whether Yosys could order all the logic.

#include <cstdint>
#include <cstdlib>

#include "design.cc"
#include "packing.h"
#include "ports.h"

#ifdef GATEPROP_NO_CXX_LIBRARY
void *operator new(std::size_t size) { return std::malloc(size); }
void *operator new[](std::size_t size) { return std::malloc(size); }
void operator delete(void *block) noexcept { std::free(block); }
void operator delete[](void *block) noexcept { std::free(block); }
void operator delete(void *block, std::size_t) noexcept { std::free(block); }
void operator delete[](void *block, std::size_t) noexcept { std::free(block); }
_LIBCPP_BEGIN_NAMESPACE_STD
void __libcpp_verbose_abort(const char *, ...) noexcept { std::abort(); }
_LIBCPP_END_NAMESPACE_STD
#endif

using Design = cxxrtl_design::p_design;

template <int Values, size_t Bits> static void put(cxxrtl::value<Bits> &port, const uint64_t *from) {
    pack<Bits, Values>(port.data, from);
}
template <int Values, size_t Bits> static void put(cxxrtl::wire<Bits> &port, const uint64_t *from) {
    put<Values>(port.next, from);
    port.curr = port.next;
}
template <int Values, size_t Bits> static void get(const cxxrtl::value<Bits> &port, uint64_t *to) {
    unpack<Bits, Values>(port.data, to);
}
template <int Values, size_t Bits> static void get(const cxxrtl::wire<Bits> &port, uint64_t *to) {
    get<Values>(port.curr, to);
}

static const uint64_t LOW = 0, HIGH = 1;

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Design *design_create() { return new Design; }

EXPORT void design_destroy(Design *design) { delete design; }

EXPORT void design_run(Design *design, const uint64_t *inputs, uint64_t *outputs, size_t clocks) {
    while (clocks--) {
#define PUT(port, values) put<values>(design->port, inputs), inputs += values;
        INPUTS(PUT)
        if (!SETTLES_IN_ONE_PASS) {
            put<1>(design->p_clk, &LOW);
            design->step();
        }
        // Nothing happens on a falling edge, so one evaluation is a whole clock. It works from the
        // state before the edge, which is the state that is to be recorded.
        put<1>(design->prev_p_clk, &LOW);
        put<1>(design->p_clk, &HIGH);
        design->eval();
#define GET(port, values) get<values>(design->port, outputs), outputs += values;
        OUTPUTS(GET)
        design->commit();
    }
}
