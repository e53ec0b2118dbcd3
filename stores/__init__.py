"""How the agents lay out what they remember."""
