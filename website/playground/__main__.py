"""Builds the live page alone, and serves it until Ctrl+C."""

import signal
from contextlib import suppress

from website.environment import ROOT
from website.playground.build import build
from website.playground.serving import serving

folder = ROOT / "build/playground"
build(folder / "try")
with serving(folder) as address, suppress(KeyboardInterrupt):
    print(f"{address}/try/", flush=True)
    signal.pause()
