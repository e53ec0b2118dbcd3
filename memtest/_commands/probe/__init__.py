"""`memtest probe`: from the scenarios of a suite to the search, and from its findings to a report."""
