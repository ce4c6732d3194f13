"""Carry out a clean-up, and undo it. Nothing else moves a user's file."""
