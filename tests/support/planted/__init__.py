"""The agents that broken_agents.py lists, a module for each kind of fault."""
