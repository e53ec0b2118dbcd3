"""What memtest does with the machine itself: writing files, importing code, and running child processes."""
