"""The search of a workflow with `[scope]`."""
