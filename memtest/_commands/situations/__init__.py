"""The questions of a suite and their variations, worked out with no agent. `export` and `drill` are views of them."""
