// clock_out = clock_in / CLKI_DIV * CLKOP_DIV / CLKOS_DIV. CLKOP only closes the loop.
module $module (input clock_in, output clock_out, output locked);
  wire loop;
  (* FREQUENCY_PIN_CLKI = "$input_mhz", FREQUENCY_PIN_CLKOS = "$output_mhz" *)
  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
    .CLKI_DIV($reference), .CLKFB_DIV(1), .FEEDBK_PATH("CLKOP"),
    .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV($feedback), .CLKOP_CPHASE($feedback - 1),
    .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV($output), .CLKOS_CPHASE($output - 1)
  ) pll (
    .CLKI(clock_in), .CLKFB(loop), .CLKOP(loop), .CLKOS(clock_out), .LOCK(locked),
    .RST(1'b0), .STDBY(1'b0), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0),
    .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1)
  );
endmodule
