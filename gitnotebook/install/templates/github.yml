# Written by `git quaderno init --ci github`. It is yours to edit; delete it to have it written afresh.
name: Notebook

on:
  pull_request:
  merge_group:
  push:
    branches:
      - @BRANCH@

permissions: {}

env:
  QUADERNO_SOURCE: @SOURCE@

concurrency:
  group: quaderno-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # a fork's run gets less, and then the review is only in the job summary
    env:
      RANGE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}..${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install git quaderno
        run: python -P -m pip install --quiet "$QUADERNO_SOURCE"
      - name: Review
        if: github.event_name == 'pull_request'
        continue-on-error: true
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: git quaderno review "$RANGE" --post github >>"$GITHUB_STEP_SUMMARY"
      - name: Check
        run: |
          # A request was checked before it joined the merge queue, and a squash there may drop its waivers.
          if [ "$GITHUB_EVENT_NAME" = merge_group ]; then exit 0; fi
          git quaderno check --range "$RANGE" --format github

  # Optional: set the repository variable QUADERNO_REFRESH_STATE to true. The branch must let the workflow push.
  refresh-state:
    if: github.event_name == 'push' && vars.QUADERNO_REFRESH_STATE == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install git quaderno
        run: python -P -m pip install --quiet "$QUADERNO_SOURCE"
      - name: Refresh CURRENT_STATE.md
        run: |
          git quaderno state --write
          if ! git diff --cached --quiet; then
            git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
              commit -m 'Refresh CURRENT_STATE.md'
            git push origin "HEAD:$GITHUB_REF"
          fi
