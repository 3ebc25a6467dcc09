# Add to .gitlab-ci.yml. Set the variable WIREPROOF_SOURCE to the path or git+ address of your copy
# of Wireproof, and choose an image that also has what your build needs.
wireproof:
  image: python:3.12
  variables:
    GIT_DEPTH: "0" # the base commit must be in the clone
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install "$WIREPROOF_SOURCE"
  script:
    - >-
      wireproof gate --sha "$CI_COMMIT_SHA"
      ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"}
      --format html --format junit
  artifacts:
    when: always
    paths: [wireproof-out/]
    reports:
      junit: wireproof-out/junit.xml
