"""What both cores need for live signals: codes to words, the delay line, levels and the score."""
