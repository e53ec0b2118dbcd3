"""`memtest run`, apart from pytest: the scenarios of a run, their runtimes, and the record."""
