//! `init` shows what to change in the jobs of a `.gitlab-ci.yml`.

use super::{new_files, project};

const PIPELINE: &str = r#"
include:
  - local: /ci/*.yml
  - template: Jobs/SAST.gitlab-ci.yml
default:
  image: python:3.13-slim
  before_script: [cd api, !reference [.install, script]]
.reports: &reports
  artifacts: {paths: [htmlcov]}
lint:
  script: ruff check
unit:
  <<: *reports
  extends: .tests
  parallel: 2
"#;
const INCLUDED: &str = r#"
.install: {script: [pip install pytest]}
.tests:
  script:
    - !reference [.elsewhere, script]
    - |
      ruff check
      pytest --splits $CI_NODE_TOTAL
    - coverage html
"#;

#[test]
fn shows_the_test_job_with_what_it_inherits() {
    let project = project("", &[(".gitlab-ci.yml", PIPELINE), ("ci/tests.yml", INCLUDED), ("api/test_a.py", "")]);
    let run = project.run(&["init"]).exits(0).prints("tests  cd api && patchgate collect -- pytest --splits");
    let run = run.prints("may lack curl").prints("- local: .gitlab/patchgate.yml").prints("merge_request_event");
    insta::assert_snapshot!(run.stdout[run.stdout.find("unit:\n").unwrap()..], @r#"
    unit:
      extends:
        - .tests
        - .patchgate-collect
      before_script:
        - !reference [.patchgate-install, before_script]
        - cd api
        - pip install pytest
      script:
        - !reference [".elsewhere","script"]
        - ruff check
        - patchgate collect --shard $CI_NODE_INDEX/$CI_NODE_TOTAL -- pytest --splits $CI_NODE_TOTAL || leave_to_patchgate
        - coverage html
      artifacts:
        paths:
          - htmlcov
          - patchgate-reports
        when: always
    "#);
    assert_eq!(new_files(&project), ".gitlab/patchgate.yml\n.patchgate.yml");
}

#[test]
fn says_what_could_keep_the_tests_out_of_a_merge_request() {
    let pipeline = "workflow: {rules: [if: $CI_COMMIT_BRANCH]}\ntest: {only: [branches], script: go test}\n";
    let run = project("", &[(".gitlab-ci.yml", pipeline)]).run(&["init"]).exits(0);
    let run = run.prints("Add merge_requests to `only`").prints("must start merge request pipelines");
    assert!(!run.stdout.contains("\nworkflow:"), "a second `workflow` would replace the project's own");
}
