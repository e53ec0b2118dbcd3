"""`memtest doctor`: proving by behaviour that teaching, reset, isolation and the clock reach the agent."""
