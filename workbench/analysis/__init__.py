"""Findings, suites, stress, replay, compare and port: what is learned from settings and traces."""
