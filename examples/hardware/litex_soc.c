/* The program of litex_soc.py. It learns iris through the exported header, and prints the weights. */
#include "iris.h"

static const struct { double sizes[IRIS_COLUMNS]; const char *label; } flowers[] = {
#include "flowers.inc"
};
#define FLOWERS (sizeof flowers / sizeof *flowers)

static void put(char letter)
{
    volatile uint32_t *uart = (volatile uint32_t *)UART; /* LiteX's: the data, then "full". */
    while (uart[1]) {}
    uart[0] = (uint32_t)letter;
}

static void print(const char *text, uint32_t number, uint32_t base, uint32_t first_digit)
{
    while (*text) put(*text++);
    for (; first_digit; first_digit /= base) put("0123456789abcdef"[number / first_digit % base]);
    put('\n');
}

void run(void)
{
    int32_t result[IRIS_RESULT_WORDS];
    uint32_t state[IRIS_STATE_WORDS], epoch, n, right = 0;

    if (iris_init(NETWORK) == 0) {
        for (epoch = 0; epoch < EPOCHS; epoch++)
            for (n = 0; n < FLOWERS; n++)
                iris_learn(NETWORK, flowers[n].sizes, iris_class(flowers[n].label), result);
        for (n = 0; n < FLOWERS; n++)
            if (iris_predict(NETWORK, flowers[n].sizes, result) == 0)
                right += iris_result_class(result) == iris_class(flowers[n].label);
        print("# Right answers on the chip: ", right, 10, 100);

        iris_read_state(NETWORK, state);
        for (n = 0; n < IRIS_STATE_WORDS; n++) print("", state[n], 16, 1u << 28);
    }
    put(0); /* This ends the simulation. */
    for (;;) {}
}

__attribute__((naked, section(".text.start"))) void _start(void)
{
    __asm__("li sp, %0\n j run" : : "i"(STACK));
}
