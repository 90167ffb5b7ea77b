"""Builds the documentation site. MkDocs calls it through `mkdocs_hooks.py`.

`notebooks` runs the tutorials, `reference` generates pages from the engine, and `pages` tidies the
rendered HTML and checks its links. `picture` is run by hand, and draws the README's picture.
"""
