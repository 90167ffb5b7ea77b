"""Runs hooks in bubblewrap: no network, throw-away writes, and the user's files and secrets hidden."""

from workbench.handlers.sandbox.box import Sandbox

__all__ = ["Sandbox"]
