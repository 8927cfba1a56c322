"""From an Amaranth design to RTLIL and Verilog."""
