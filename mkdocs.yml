site_name: Hook Workbench
site_description: See what an AI coding agent's hooks will really do, and why, before you depend on them.

theme:
  name: material
  font: false
  favicon: assets/hook.svg
  icon:
    logo: material/hook
  features:
    - content.code.copy
    - content.tabs.link
    - navigation.footer
    - navigation.prune
    - navigation.tabs
    - navigation.top
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: Switch to light}

extra:
  generator: false
extra_css: [assets/site.css]
hooks: [website/mkdocs_hooks.py]
watch: [notebooks, recipes, website, workbench]

plugins:
  - search:
      # For the search box. website/search.py replaces the index and, with npm, the worker.
      # The theme's own worker splits at quotes and brackets too, so that it finds a name in JSON.
      separator: '[\s\-,:;!=\[\](){}"`/]+|\.(?!\d)|&[lg]t;'
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list
            show_bases: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
  - mkdocs-jupyter:
      # website/mkdocs_hooks.py has run them already. The plugin's cache would not notice a change in the engine.
      execute: false
      cache: false
      include: ["build/notebooks/*.ipynb"]

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - md_in_html
  - pymdownx.details
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
  - toc: {permalink: true, toc_depth: 3}

validation:
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - Tutorial:
      - notebooks/0-start.ipynb
      - "1. How hooks work":
          - notebooks/1-1-first-guard.ipynb
          - notebooks/1-2-when-hooks-fire.ipynb
          - notebooks/1-3-matchers.ipynb
          - notebooks/1-4-exit-codes.ipynb
          - notebooks/1-5-permission-rules.ipynb
          - notebooks/1-6-auto-mode.ipynb
          - notebooks/1-7-who-wins.ipynb
          - notebooks/1-8-what-the-model-sees.ipynb
          - notebooks/1-9-stop-hooks.ipynb
      - "2. Your own project":
          - notebooks/2-1-your-own-project.ipynb
          - notebooks/2-2-prototype-to-ci.ipynb
          - notebooks/2-3-settings-and-trust.ipynb
          - notebooks/2-4-handlers.ipynb
      - "3. Other runtimes":
          - notebooks/3-1-other-agents.ipynb
          - notebooks/3-2-eight-runtimes.ipynb
          - notebooks/3-3-ax-code.ipynb
          - notebooks/3-4-gemini-api.ipynb
          - notebooks/3-5-strands.ipynb
  - Clinic: [notebooks/clinic.ipynb]
  - Playground: [notebooks/playground.ipynb]
  - Cookbook:
      - cookbook/index.md
      - cookbook/block-a-command.md
      - cookbook/block-rm-rf.md
      - cookbook/protect-files.md
      - cookbook/hide-secret-files.md
      - cookbook/block-secrets-in-prompts.md
      - cookbook/guard-an-mcp-tool.md
      - cookbook/ask-first.md
      - cookbook/approve-safe-commands.md
      - cookbook/rewrite-a-command.md
      - cookbook/format-after-edit.md
      - cookbook/report-errors-after-edit.md
      - cookbook/test-before-stopping.md
      - cookbook/add-context-at-start.md
      - cookbook/keep-notes.md
      - cookbook/log-tool-calls.md
      - cookbook/notify.md
  - Guide:
      - guide/install.md
      - guide/browser.md
      - guide/fire.md
      - guide/notebook.md
      - guide/check.md
      - guide/prove.md
      - guide/verify.md
      - guide/ci.md
      - guide/port.md
      - guide/export.md
  - Runtimes:
      - runtimes/index.md
      # website/mkdocs_hooks.py puts each runtime here, with its events.
      - runtimes/matchers.md
      - runtimes/manuals.md
      - runtimes/surprises.md
  - Reference:
      - reference/fields.md
      - reference/glossary.md
      - reference/findings.md
      - reference/packs.md
      - reference/python.md
      - reference/command-line.md
      - reference/formats.md
      - reference/limits.md
      - reference/figures.md
      - reference/contributing.md
