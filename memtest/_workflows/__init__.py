"""Where the features are put together: a whole workflow, all of its sentences, its files and its runtime."""
