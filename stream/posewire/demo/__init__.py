"""Rendered people with exact truth: the demo, and material for training and tests."""
