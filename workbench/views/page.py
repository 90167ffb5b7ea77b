"""A result as a web page that needs no other file."""

from markupsafe import escape

from workbench.engine.report import Report
from workbench.views import plain

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title} · Hook Workbench</title>
<body style="max-width: 860px; margin: 24px auto; padding: 0 8px">
{body}
</body>
</html>
"""


def page(report: Report) -> str:
    """The page's HTML. Its title is the first line of the result's text."""
    first_line = str(report).partition("\n")[0]
    title = plain.line(" ".join(first_line.split()), 80)
    return _PAGE.format(title=escape(title), body=report._repr_html_())
