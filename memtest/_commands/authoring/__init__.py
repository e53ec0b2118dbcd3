"""Writing specs from examples: all that `memtest studio` knows of workflows, with nothing of the web in it."""
