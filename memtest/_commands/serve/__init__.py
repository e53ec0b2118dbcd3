"""`memtest serve`. Every module here but `command` runs in the agent's environment, on the standard library alone.

So do the modules of `_core` that they import. A test runs them with no package installed.
"""
