"""The commands that drive an agent. Each gives a `Result`."""
