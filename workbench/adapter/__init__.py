"""Runs a hook that was written for one runtime on another. Packs and port both use it."""
