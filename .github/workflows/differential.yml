name: Compare with the newest runtimes

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  differential:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # Debian, for its bubblewrap; privileged, so that the sandbox may make namespaces.
    container:
      image: python:3.13-trixie
      options: --privileged
    steps:
      - uses: actions/checkout@v6
      # The newest releases may need a newer Node than Debian's.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends bubblewrap jq procps
      - run: make runtimes RELEASES="$RELEASES"
        env:
          RELEASES: >-
            @anthropic-ai/claude-code@latest @openai/codex@latest
            @google/gemini-cli@latest @github/copilot@latest
      # A new seed for each run. The last lines of the log name it, and the releases.
      - run: make differential ARGS="--seed ${{ github.run_id }}"
      - if: ${{ !cancelled() }}
        run: make recipes
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: differing-cases
          path: build/differential
          if-no-files-found: ignore
