"""The lane core's sizes, its schedule, and what each of its nets must show on every clock."""
