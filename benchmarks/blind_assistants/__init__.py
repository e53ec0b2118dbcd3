"""Sound and faulty assistants, written by a model without sight of the search in `memtest probe`.

A fault is in `held_out` if the first byte of the SHA-256 of "clinic-1:" and its class name is odd, else in `tuning`.
Reading `held_out` spoils the untuned score.
"""
