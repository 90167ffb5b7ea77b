"""Steps, hooks, traces, the one pipeline and the conversation loop. Knows no runtime by name."""
