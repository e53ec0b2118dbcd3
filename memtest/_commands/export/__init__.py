"""`memtest export`: scenarios as training tasks."""
