// Clocks the computer of litex_soc.py, and prints what its UART sends until that is a zero.
#include <cstdio>

#include "Vsoc.h"

int main() {
    Vsoc soc;
    soc.serial_source_ready = 1;
    for (long clock = 0; clock < 200000000; clock++) {
        soc.sys_clk = 0;
        soc.eval();
        if (soc.serial_source_valid) {
            if (!soc.serial_source_data) return 0;
            std::putchar(soc.serial_source_data);
        }
        soc.sys_clk = 1;
        soc.eval();
    }
    std::fputs("the program did not end\n", stderr);
    return 1;
}
