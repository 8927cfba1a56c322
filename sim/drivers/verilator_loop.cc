// Clocks a Verilated bench over rows of inputs, and records a row of nets at each rising edge.
//
// The rows lie in a file that the driver maps too. Its words are: the clocks to run, the count of
// clocks so far, each net's width, room for ROWS rows of inputs, and room for as many of nets.
// A byte on the channel starts a run, and a byte back says that it is done.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "Vbench.h"

int main(int, char **arguments) {
    const int file = open(arguments[1], O_RDWR), channel = atoi(getenv("GATEPROP_BENCH_CHANNEL"));
    const size_t rows = atol(arguments[2]), bytes = lseek(file, 0, SEEK_END);
    void *const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) return 1;

    VerilatedContext context;
    Vbench bench{&context};
    constexpr size_t INPUTS = sizeof bench.inputs / 8, NETS = sizeof bench.observed / 8;
    uint64_t *const shared = static_cast<uint64_t *>(mapped), *const widths = shared + 2;
    uint64_t *const stimulus = widths + sizeof bench.widths / 8;
    uint64_t *const observed = stimulus + rows * INPUTS;
    volatile uint64_t &clocks = shared[0], &cycle = shared[1];
    bench.eval();
    memcpy(widths, &bench.widths, sizeof bench.widths);

    char signal = 0;
    while (write(channel, &signal, 1) == 1 && read(channel, &signal, 1) == 1) {
        for (size_t row = 0, end = clocks; row < end; row++) {
            memcpy(&bench.inputs, stimulus + row * INPUTS, sizeof bench.inputs);
            bench.clk = 0;
            bench.eval();
            bench.clk = 1;
            bench.eval();
            if (context.gotFinish()) return 0;
            memcpy(observed + row * NETS, &bench.observed, sizeof bench.observed);
            cycle = cycle + 1;
        }
    }
}
