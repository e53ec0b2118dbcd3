"""Reading what people write: memtest.toml, feature files, sentences, values and sheets."""
