"""Passes that reorder instructions."""
