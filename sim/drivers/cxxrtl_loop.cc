// Clocks a CXXRTL design over rows of inputs, and records a row of outputs at each rising edge.
// ports.h defines INPUTS(X) and OUTPUTS(X), which apply X to each port in column order,
// and SETTLES_IN_ONE_PASS, which says whether Yosys could order all the logic.

#include <cstdint>
#include <cstdlib>

#include "design.cc"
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

template <size_t Bits> static void put(cxxrtl::value<Bits> &port, uint64_t bits) {
    port.template set<uint64_t>(bits & (~uint64_t{0} >> (64 - Bits)));
}
template <size_t Bits> static void put(cxxrtl::wire<Bits> &port, uint64_t bits) {
    put(port.next, bits);
    port.curr = port.next;
}

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Design *design_create() { return new Design; }

EXPORT void design_destroy(Design *design) { delete design; }

EXPORT void design_run(Design *design, const uint64_t *inputs, uint64_t *outputs, size_t clocks) {
    while (clocks--) {
#define PUT(port) put(design->port, *inputs++);
        INPUTS(PUT)
        if (!SETTLES_IN_ONE_PASS) {
            put(design->p_clk, 0);
            design->step();
        }
        // Nothing happens on a falling edge, so one evaluation is a whole clock. It works from the
        // state before the edge, which is the state that is to be recorded.
        put(design->prev_p_clk, 0);
        put(design->p_clk, 1);
        design->eval();
#define GET(port) *outputs++ = design->port.get<uint64_t>();
        OUTPUTS(GET)
        design->commit();
    }
}
