"""The engine that searches for wrong answers, and what it tries for each kind of rule."""
