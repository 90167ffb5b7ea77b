"""JavaScript's regular expressions: here, the browser's own."""

import page  # type: ignore[import-not-found]


class RegressError(Exception):
    pass


class Regex:
    def __init__(self, pattern: str) -> None:
        if problem := page.regExpError(pattern):
            raise RegressError(problem)
        self._pattern = pattern

    def find(self, subject: str) -> bool | None:
        return page.regExpTest(self._pattern, subject) or None
