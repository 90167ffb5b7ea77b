name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages-${{ github.ref }}

jobs:
  build:
    runs-on: ubuntu-latest
    # Debian, for its Chromium and bubblewrap; privileged, so that the sandbox may make namespaces.
    container:
      image: python:3.13-trixie
      options: --privileged
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v6
      - run: .ci/run
      - id: pages
        if: github.event_name != 'pull_request'
        uses: actions/configure-pages@v6
      - run: make docs
        env:
          WORKBENCH_SITE_URL: ${{ steps.pages.outputs.base_url }}
          WORKBENCH_REPO_URL: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  # This job has never run: the project was built and tested on Linux alone.
  # So it does not hold up publishing. Tests that need bubblewrap or Chromium skip.
  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make test

  publish:
    if: github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
