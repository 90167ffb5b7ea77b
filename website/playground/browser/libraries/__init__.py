"""The engine's native libraries, as far as it uses them, over their JavaScript counterparts.

Those are in `page/libraries.ts`.
"""
