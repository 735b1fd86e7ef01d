"""The parts of `muster build` and `muster check` that need Python."""
