"""Records of runs, and what can be concluded from them. No module here runs an agent."""
