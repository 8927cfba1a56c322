"""What any core is driven with: its ports, the actions of a test bench, and stalls."""
