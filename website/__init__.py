"""Builds the documentation site: runs the notebooks, tidies their pages, and writes the reference."""
