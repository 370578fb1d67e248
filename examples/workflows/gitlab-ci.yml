# Turn on "Pipelines must succeed". After an approval, retry the job `patchgate`: the tests do not run again.
include:
  # A copy of patchgate's templates/patchgate.yml. With a mirror on your instance, use:
  #   component: $CI_SERVER_FQDN/GROUP/patchgate/patchgate@v0.2.0
  - local: .gitlab/patchgate.yml
    inputs:
      repository: https://github.com/OWNER/patchgate

# The gate runs only in merge request pipelines, which GitLab starts only if this file asks for them.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # A second pipeline for the same push would have no gate.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always

test:
  extends: .patchgate-collect
  image: python:3
  script:
    # What the tests need.
    - pip install pytest coverage
    - patchgate collect -- pytest || leave_to_patchgate
