"""Faulty agents, model-written from the documented [scope] rule without sight of the search in `memtest probe`.

Each fault grants a case that the rule does not cover, and its `witness` is a history that ends in such a case.
A workflow's faults are sorted by the SHA-256 of "blind-1:" and the class name. The first half is for tuning. The second
is held out: a score on it is untuned only while nobody who works on the search has read it or studied its misses.
"""
