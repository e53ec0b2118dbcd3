"""Turning records into what people and CI systems read. Each output only reads the record."""
