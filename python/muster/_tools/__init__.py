"""The parts of `muster build`, `muster check` and `muster plan` that need Python."""
