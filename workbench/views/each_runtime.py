"""The results on each runtime of a project, under one headline."""

from workbench.analysis.each_runtime import EachRuntime
from workbench.views import plain


def text(result: EachRuntime) -> str:
    first_line = f"{'PASSED' if result.passed else 'FAILED'}  {headline(result)}"
    sections = [f"== {each.about.title} ==\n{each}" for each in result.results]
    return plain.paragraphs(first_line, plain.wrap(warning(result)), *sections)


def headline(result: EachRuntime) -> str:
    passed = ", ".join(each.about.title for each in result.results if each.passed)
    failed = ", ".join(each.about.title for each in result.results if not each.passed)
    if passed and failed:
        return f"on {failed}; passed on {passed}"
    return f"on {passed or failed}"


def warning(result: EachRuntime) -> str:
    if not result.left_out:
        return ""
    return f"Not tried, since this command cannot drive it: {', '.join(result.left_out)}."
