"""How a hook failed, as a sentence for its answer."""

from workbench.engine.jobs import Result


def failure_of(result: Result) -> str:
    """How a process failed. Empty if it exited 0."""
    if result.status != "finished":
        return result.detail or f"It {result.status}."
    if not result.exit_code:
        return ""
    if result.exit_code < 0:
        return f"It died of signal {-result.exit_code}."
    return f"It exited {result.exit_code}."


def http_failure(result: Result) -> str:
    """How a request failed. Empty after a 2xx reply."""
    if result.status != "finished":
        return failure_of(result)
    if 200 <= (result.exit_code or 0) < 300:
        return ""
    return f"The server answered with status {result.exit_code}."
