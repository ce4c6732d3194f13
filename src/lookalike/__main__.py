"""Lets ``python -m lookalike`` run the command."""

from lookalike.cli import main

main()
