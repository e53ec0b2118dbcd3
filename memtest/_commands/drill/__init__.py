"""`memtest drill`: a workbook that tests human reviewers, and its score."""
