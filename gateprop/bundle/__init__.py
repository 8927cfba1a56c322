"""The exported folder: Verilog, testbench, datasheet and C header. docs/export.md describes it."""
