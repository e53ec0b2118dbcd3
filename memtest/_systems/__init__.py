"""The world outside the agent: the systems that it works on, its tools, and the control layer between them."""
