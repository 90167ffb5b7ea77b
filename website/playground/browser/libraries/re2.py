"""RE2, through re2js."""

import page  # type: ignore[import-not-found]


class error(Exception):
    pass


class Options:
    # pathspec adopts any `re2` that takes all its options, so this one takes only the engine's.
    __slots__ = ("log_errors",)


class _Pattern:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def search(self, subject: bytes) -> bool | None:
        return page.re2Test(self._pattern, subject.decode(), False) or None

    def fullmatch(self, subject: bytes) -> bool | None:
        return page.re2Test(self._pattern, subject.decode(), True) or None


def compile(pattern: bytes, options: Options) -> _Pattern:
    if problem := page.re2Error(pattern.decode()):
        raise error(problem)
    return _Pattern(pattern.decode())
