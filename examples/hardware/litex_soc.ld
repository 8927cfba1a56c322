/* All of the program lies in the ROM, where the CPU starts. Its variables are on the stack. */
OUTPUT_FORMAT(binary)
ENTRY(_start)
SECTIONS
{
    . = 0;
    .text : { *(.text.start) *(.text*) *(.rodata*) *(.srodata*) }
    /DISCARD/ : { *(.eh_frame*) }
}
