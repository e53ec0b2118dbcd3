"""Trials: one run of one scenario in a fresh world. `Trial(Bench(workflow), label)` is one."""
