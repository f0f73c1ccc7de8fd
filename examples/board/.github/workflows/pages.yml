# Checks each pull request's submissions, and publishes the board from main.
# It needs board.toml, board.lock and requirements.txt, and neither data nor plugins.
name: Leaderboard

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: A pull request from a fork may only add submissions
        if: github.event.pull_request.head.repo.fork
        run: git diff --exit-code --stat --no-renames --diff-filter=a HEAD^1 HEAD && git diff --exit-code --stat HEAD^1 HEAD -- . ':!submissions'
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt
      - name: Check and score the submissions
        run: |
          shopt -s nullglob
          bench report submissions/*/ --suite board.toml --rerun-here results --out site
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
