"""What several runtimes do alike. A runtime imports from here, and never from another runtime.

`loading` and `groups` read settings, and turn what a runtime drops into findings. `known` holds
settings against the runtime's table of them. `matchers` tests a matcher, given the runtime's row
of rules. `decoding` says how a hook failed. `places` finds folders and resolves paths. `rulings`
and `scopes` are for permission rules. The other modules are behaviour that some sessions share.
"""
