"""The pipelined core's sizes, schedule and expected trace."""
