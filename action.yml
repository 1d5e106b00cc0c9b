name: git quaderno
description: Check that a pull request's commits are covered by handovers, and review what it does to the notebook.

inputs:
  range:
    description: The commits to check. The checkout needs their history, so give it `fetch-depth 0`.
    default: ${{ github.event.pull_request.base.sha }}..${{ github.event.pull_request.head.sha }}
  each-commit:
    description: Set to true to require a handover update in every code commit.
    default: "false"
  comment:
    description: Set to false to keep the review to the job summary. Commenting needs write access to pull requests.
    default: "true"
  token:
    description: The token that the comment is posted with.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
    - name: Install git quaderno
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -P -m venv "$RUNNER_TEMP/quaderno"
        "$RUNNER_TEMP/quaderno/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Review
      shell: bash
      env:
        RANGE: ${{ inputs.range }}
        COMMENT: ${{ inputs.comment }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        if [ "$GITHUB_EVENT_NAME" = merge_group ]; then exit 0; fi
        if [ "$COMMENT" = true ]; then set -- --post github; fi
        "$RUNNER_TEMP/quaderno/bin/git-quaderno" review "$RANGE" "$@" >>"$GITHUB_STEP_SUMMARY" ||
          echo "The review failed, and the check still runs."
    - name: Check
      shell: bash
      env:
        RANGE: ${{ inputs.range }}
        EACH_COMMIT: ${{ inputs.each-commit }}
      run: |
        # A request was checked before it joined the merge queue, and a squash there may drop its waivers.
        if [ "$GITHUB_EVENT_NAME" = merge_group ]; then exit 0; fi
        if [ "$EACH_COMMIT" = true ]; then set -- --each-commit; fi
        "$RUNNER_TEMP/quaderno/bin/git-quaderno" check --range "$RANGE" --format github "$@"
