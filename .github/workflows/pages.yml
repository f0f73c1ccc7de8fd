# Checks each pull request's submissions, and publishes the leaderboard and the manual from main. It needs no data.
# Pull requests get a read-only token and no secrets, and are never published.
name: Pages

on:
  push:
    branches: [main]
  pull_request:

# For a board of your own, copy this file and use the values in the comments.
env:
  INSTALL: .[docs] # -r requirements.txt
  SUITE: standard # board.toml
  OWN_ROWS: board # results
  PROTECTED: board plugins/suites submissions # .
  PAGE_FOLDER: site/board # site

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: A fork may change the board only by adding submissions, and nothing else with them
        if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository
        run: |
          read -ra protected <<< "$PROTECTED"
          if ! git diff --quiet HEAD^1 HEAD -- "${protected[@]}"; then
            git diff --exit-code --stat --no-renames --diff-filter=a HEAD^1 HEAD
            git diff --exit-code --stat HEAD^1 HEAD -- . ':!submissions'
          fi
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install rigbench
        run: |
          read -ra arguments <<< "$INSTALL"
          pip install "${arguments[@]}"
      - name: Build the manual
        if: hashFiles('zensical.toml') != ''
        run: zensical build --strict
      - name: Check and score every row
        run: |
          shopt -s nullglob
          bench report "$OWN_ROWS" submissions/*/ --suite "$SUITE" --rerun-here "$OWN_ROWS" --out "$PAGE_FOLDER"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

  deploy:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
