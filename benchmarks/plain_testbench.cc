// What an engineer would write by hand: streams frames into the Verilated core, and checks nothing.
// Arguments: a file of 16-bit beats, the beats of a frame, the raw rate, and the clocks to run.

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "Vgateprop_core.h"

int main(int, char **arguments) {
    std::vector<uint16_t> beats(1 << 20);
    beats.resize(fread(beats.data(), 2, beats.size(), fopen(arguments[1], "rb")));
    const long frame = atol(arguments[2]), clocks = atol(arguments[4]);

    Vgateprop_core core;
    core.learn = core.result_ready = 1, core.rate = atol(arguments[3]);
    size_t next = 0;
    long results = 0;
    for (long clock = 0; clock < clocks; clock++) {
        core.rst = clock < 2, core.sample_valid = !core.rst;
        core.sample_data = beats[next], core.sample_last = next % frame == frame - 1;
        core.clk = 0;
        core.eval();
        if (core.sample_valid && core.sample_ready) next = (next + 1) % beats.size();
        results += core.result_valid && core.result_last;
        core.clk = 1;
        core.eval();
    }
    printf("%ld\n", results);
}
