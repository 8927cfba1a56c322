// Narrower stand-ins for parts of CXXRTL. cxxrtl_shortcuts.py puts them where they fit.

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

// Signed arithmetic whose result fits a machine word. CXXRTL's branches on each operand's sign,
// which no processor can predict, and carries from one 32-bit chunk to the next by hand.
template <size_t Bits> CXXRTL_ALWAYS_INLINE uint64_t sign_extended(const cxxrtl::value<Bits> &from) {
    const int spare = Bits < 64 ? 64 - Bits : 0;
    const uint64_t word = from.data[0] | (Bits > 32 ? uint64_t{from.data[Bits > 32]} << 32 : 0);
    return int64_t(word << spare) >> spare;
}

template <size_t Bits> CXXRTL_ALWAYS_INLINE cxxrtl::value<Bits> from_word(uint64_t word) {
    cxxrtl::value<Bits> result;
    result.data[0] = word;
    if (Bits > 32) result.data[Bits > 32] = word >> 32;
    result.data[Bits > 32] &= result.msb_mask;
    return result;
}

#define WORD_OPERATION(name, operation)                                                            \
    template <size_t Bits, size_t A, size_t B>                                                     \
    CXXRTL_ALWAYS_INLINE cxxrtl::value<Bits> name(const cxxrtl::value<A> &a,                       \
                                                  const cxxrtl::value<B> &b) {                     \
        return from_word<Bits>(sign_extended(a) operation sign_extended(b));                       \
    }
WORD_OPERATION(word_add_ss, +)
WORD_OPERATION(word_sub_ss, -)
WORD_OPERATION(word_mul_ss, *)

// CXXRTL's shift is a loop over chunks.
template <size_t Bits, size_t A, size_t B>
CXXRTL_ALWAYS_INLINE cxxrtl::value<Bits> word_shl_su(const cxxrtl::value<A> &a,
                                                     const cxxrtl::value<B> &b) {
    if (B > 6) return cxxrtl_yosys::shl_su<Bits>(a, b);
    return from_word<Bits>(sign_extended(a) << b.data[0]);
}

// `select ->* yes | no` is a multiplexer with no branch. Its select is often data, such as whether
// a ReLU fired. These operators bind in the order that `?` and `:` do, so the text changes no more.
template <size_t Bits> struct half_choice {
    uint32_t mask;
    cxxrtl::value<Bits> yes;

    CXXRTL_ALWAYS_INLINE cxxrtl::value<Bits> operator|(cxxrtl::value<Bits> no) const {
        for (size_t n = 0; n < no.chunks; n++) no.data[n] ^= (no.data[n] ^ yes.data[n]) & mask;
        return no;
    }
};
template <size_t Bits>
CXXRTL_ALWAYS_INLINE half_choice<Bits> operator->*(const cxxrtl::value<1> &select,
                                                   const cxxrtl::value<Bits> &yes) {
    return {0 - select.data[0], yes};
}
