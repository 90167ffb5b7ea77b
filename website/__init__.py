"""Builds the documentation site. MkDocs calls it through `mkdocs_hooks.py`.

`environment` gives the site's address and its wheel, and an empty home to build in. `notebooks`
runs the tutorials, `cookbook` the recipes, and `reference` generates pages from the engine. `pages`
tidies the rendered HTML and checks it, and `search` prepares it for the index. `picture` is run by
hand, and draws the pictures.
"""
