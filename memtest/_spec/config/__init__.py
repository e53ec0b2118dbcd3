"""Reading `memtest.toml`, and telling its mistakes in plain words."""
