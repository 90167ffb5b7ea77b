"""The index that opens a long page. The theme's own is at the side, and hidden on a phone."""

from collections.abc import Sequence

from mkdocs.structure.toc import AnchorLink

_INDEX = '<nav class="contents" aria-label="On this page" data-search-exclude><ul>{}</ul></nav>'
_LONG = 7  # headings
_SHORT_TITLE = 45  # characters


def with_index(html: str, sections: Sequence[AnchorLink]) -> str:
    """Put links to the sections before the first, unless the page is short or has such links."""
    headings = [*sections, *(child for section in sections for child in section.children)]
    opening, first_section, rest = html.partition("<h2")
    linked = [section for section in sections if f'href="{section.url}"' in opening]
    if len(headings) < _LONG or len(linked) > len(sections) / 2:
        return html
    items = "".join(f"<li>{_link(section)}{_parts(section)}</li>" for section in sections)
    return opening + _INDEX.format(items) + first_section + rest


def _parts(section: AnchorLink) -> str:
    """Links to a section's parts, if their titles are names and not whole sentences."""
    parts = section.children
    if not parts or any(len(part.title) > _SHORT_TITLE for part in parts):
        return ""
    return f": <span>{' · '.join(map(_link, parts))}</span>"


def _link(heading: AnchorLink) -> str:
    return f'<a href="{heading.url}">{heading.title}</a>'  # the title is HTML already
