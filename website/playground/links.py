"""Writes the link that opens some work on the page. `page/link.ts` reads it, and writes it too."""

import base64
import json
import zlib

from website.playground.browser.work import Work

VERSION = 1


def fragment(work: Work) -> str:
    """`v1.`, then the work as JSON, deflated, in URL-safe Base64 with no padding."""
    text = json.dumps(work.to_dict(), separators=(",", ":"))
    deflated = zlib.compress(text.encode(), level=9, wbits=-zlib.MAX_WBITS)
    return f"v{VERSION}.{base64.urlsafe_b64encode(deflated).decode().rstrip('=')}"
