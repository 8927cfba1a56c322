// Narrower stand-ins for two parts of CXXRTL. cxxrtl_shortcuts.py puts them where they fit.

#include <cstdlib>

#include <cxxrtl/cxxrtl.h>

// A memory with at most one write port needs no queue of writes, sorted on every clock.
template <size_t Width> struct one_writer_memory {
    cxxrtl::value<Width> *const data;
    cxxrtl::value<Width> word, mask;
    size_t address = 0;

    explicit one_writer_memory(size_t depth)
        : data(static_cast<cxxrtl::value<Width> *>(std::calloc(depth, sizeof *data))) {}
    ~one_writer_memory() { std::free(data); }

    const cxxrtl::value<Width> &operator[](size_t at) const { return data[at]; }

    void update(size_t at, const cxxrtl::value<Width> &to, const cxxrtl::value<Width> &bits, int) {
        address = at, word = to, mask = bits;
    }

    // On a clock with no `update`, this repeats the latest write, which changes nothing.
    void commit() {
        if (mask) data[address] = data[address].update(word, mask);
    }
};

// A slice within one 32-bit chunk. CXXRTL's takes six template instances for each pair of bounds.
template <size_t High, size_t Low = High, size_t Bits>
CXXRTL_ALWAYS_INLINE cxxrtl::value<High - Low + 1> chunk_slice(const cxxrtl::value<Bits> &whole) {
    using Part = cxxrtl::value<High - Low + 1>;
    return Part{whole.data[Low / 32] >> Low % 32 & Part::msb_mask};
}
