"""Steps under pytest-bdd: the phrasebook's, the user's own, and the `memtest` fixture that the user's work through."""
