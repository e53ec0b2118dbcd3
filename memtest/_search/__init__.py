"""`memtest probe`: histories made from `[scope]`, the agent's answers judged by it, and each failure shrunk."""
