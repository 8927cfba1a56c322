// Moves values between a trace's columns and a net that a simulator keeps in 32-bit words.
// The net has `Bits` bits, shared equally among `Values` values. The first is in the lowest bits.

#include <cstdint>

#define PACKING template <int Bits, int Values> __attribute__((always_inline)) static inline void

PACKING pack(uint32_t *words, const uint64_t *values) {
    const int width = Bits / Values;
    for (int word = 0; word < (Bits + 31) / 32; word++) words[word] = 0;
#pragma GCC unroll 64
    for (int at = 0; at < Bits; at += width) {
        const uint64_t value = *values++ & ~uint64_t{0} >> (64 - width);
        const int word = at / 32, shift = at % 32;
        words[word] |= value << shift;
        if (shift + width > 32) words[word + 1] |= value >> (32 - shift);
        if (shift + width > 64) words[word + 2] |= value >> (64 - shift);
    }
}

PACKING unpack(const uint32_t *words, uint64_t *values) {
    const int width = Bits / Values;
#pragma GCC unroll 64
    for (int at = 0; at < Bits; at += width) {
        const int word = at / 32, shift = at % 32;
        uint64_t value = words[word] >> shift;
        if (shift + width > 32) value |= uint64_t{words[word + 1]} << (32 - shift);
        if (shift + width > 64) value |= uint64_t{words[word + 2]} << (64 - shift);
        *values++ = Values == 1 ? value : value & ~uint64_t{0} >> (64 - width);
    }
}
