# Written by `git quaderno init --ci gitlab`. It is yours to edit; delete it to have it written afresh.
# To get the review as a comment, set QUADERNO_GITLAB_TOKEN to a project access token with the `api` scope.

quaderno-review:
  stage: @STAGE@
  needs: []
  image: python:3.12
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    QUADERNO_SOURCE: @SOURCE@
  script:
    - python -P -m pip install --quiet "$QUADERNO_SOURCE"
    - range="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}..$CI_COMMIT_SHA"
    - git quaderno review "$range" --post gitlab >quaderno-review.md
    - git quaderno check --range "$range"
  artifacts:
    when: always
    expose_as: Notebook review
    paths: [quaderno-review.md]

# Optional: set QUADERNO_REFRESH_STATE to true, and let job tokens push to the repository.
quaderno-refresh-state:
  stage: @STAGE@
  needs: []
  image: python:3.12
  inherit:
    default: [tags]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $QUADERNO_REFRESH_STATE == "true"
  variables:
    GIT_DEPTH: "0"
    QUADERNO_SOURCE: @SOURCE@
  script:
    - python -P -m pip install --quiet "$QUADERNO_SOURCE"
    - git quaderno state --write
    - |
      if ! git diff --cached --quiet; then
        git -c user.name="$GITLAB_USER_NAME" -c user.email="$GITLAB_USER_EMAIL" commit -m 'Refresh CURRENT_STATE.md'
        git push "$CI_REPOSITORY_URL" "HEAD:refs/heads/$CI_COMMIT_BRANCH"
      fi
