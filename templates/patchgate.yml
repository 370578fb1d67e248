spec:
  inputs:
    repository:
      description: The web address of patchgate's repository, for its releases or its source.
      default: ""
    version:
      description: The release to use.
      default: "0.2.0"
      regex: ^\d+\.\d+\.\d+$
    binary:
      description: A patchgate to use in place of a release, by its path or its name on the PATH.
      default: ""
    release-url:
      description: A mirror that holds the release's files.
      default: ""
    checksum:
      description: The SHA-256 of the release's SHA256SUMS. With it, only that release is used.
      default: ""
      regex: ^([0-9a-f]{64})?$
    arguments:
      description: Further arguments of `patchgate check`, parted by spaces.
      default: ""
    job-name:
      description: The name of the job that decides.
      default: patchgate
    stage:
      description: Its stage, which must come after the tests'.
      default: .post
    image:
      description: Its image, with git and curl. To build from source it also needs Rust and a C compiler.
      default: buildpack-deps:stable-scm
---
# Puts patchgate on the PATH. Inputs reach the shell only as variables.
# Nothing is cached: any branch can write any cache key, and so could alter the program or the model that judges another.
.patchgate-install:
  variables:
    PATCHGATE_REPOSITORY: "$[[ inputs.repository ]]"
    PATCHGATE_VERSION: "$[[ inputs.version ]]"
    PATCHGATE_BINARY: "$[[ inputs.binary ]]"
    PATCHGATE_RELEASE_URL: "$[[ inputs.release-url ]]"
    PATCHGATE_CHECKSUM: "$[[ inputs.checksum ]]"
  before_script:
    - |
      # Install patchgate
      patchgate_folder=$(mktemp -d)
      (
        set -eu
        archive=patchgate-$(uname -m)-unknown-linux-musl.tar.gz
        release=${PATCHGATE_RELEASE_URL:-${PATCHGATE_REPOSITORY:+$PATCHGATE_REPOSITORY/releases/download/v$PATCHGATE_VERSION}}
        fail() { echo "error: $1" >&2; exit 2; }
        download() {
          curl --silent --show-error --fail --location --globoff --retry 3 --connect-timeout 20 --max-time 300 \
            --proto-redir =https --output "$1" --url "${release%/}/$1"
        }
        verify() {
          actual=$(sha256sum <"$1" | cut -c 1-64)
          [ "$actual" = "$2" ] || fail "$1 of the release has the checksum $actual, not '$2'; nothing of it was run"
        }

        if [ -n "${PATCHGATE_BINARY:-}" ]; then
          given=$(command -v "$PATCHGATE_BINARY") || fail "the binary '$PATCHGATE_BINARY' is neither a program's path nor on the PATH"
          cp "$given" "$patchgate_folder/patchgate"
          exit
        fi
        cd "$patchgate_folder"
        if [ -n "$release" ] && download SHA256SUMS && download "$archive"; then
          [ -z "${PATCHGATE_CHECKSUM:-}" ] || verify SHA256SUMS "$PATCHGATE_CHECKSUM"
          verify "$archive" "$(grep "  $archive\$" SHA256SUMS | cut -c 1-64)"
          tar -xzof "$archive" patchgate
          exit
        fi
        [ -z "${PATCHGATE_CHECKSUM:-}" ] || fail "a checksum is given, but release v$PATCHGATE_VERSION could not be downloaded"
        [ -n "${PATCHGATE_REPOSITORY:-}" ] || fail "there is no release to use; set the input 'repository' or 'binary'"
        command -v cargo >/dev/null || fail "release v$PATCHGATE_VERSION could not be downloaded, and this image has no cargo to build it"
        unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET CARGO_TARGET_DIR
        cargo install --locked --git "$PATCHGATE_REPOSITORY" --tag "v$PATCHGATE_VERSION" --root build patchgate
        mv build/bin/patchgate .
      )
      export PATH="$patchgate_folder:$PATH"

      # `patchgate collect ... || leave_to_patchgate` lets the job go on, so that the gate decides what the failure means.
      # The job fails as before where no gate follows, or if `collect` left no failed run for the gate to judge.
      touch "$patchgate_folder/seen"
      leave_to_patchgate() {
        patchgate_status=$?
        [ -n "${CI_MERGE_REQUEST_IID:-}" ] || exit "$patchgate_status"
        patchgate_failed=$(find "$CI_PROJECT_DIR/patchgate-reports" -name patchgate-run.json -newer "$patchgate_folder/seen" \
          -exec grep -lE '"exit_status": *-?[1-9]' {} + 2>/dev/null) || true
        [ -n "$patchgate_failed" ] || exit "$patchgate_status"
        touch "$patchgate_folder/seen"
        echo "The tests failed. The gate decides whether that blocks the merge."
      }

# For jobs that run `patchgate collect`.
.patchgate-collect:
  extends: .patchgate-install
  artifacts:
    when: always
    paths: [patchgate-reports]
    # For so long, a retry after an approval needs no new test run.
    expire_in: 30 days

"$[[ inputs.job-name ]]":
  extends: .patchgate-install
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  rules:
    - if: $CI_MERGE_REQUEST_IID
      when: always
    # This records the run. And Code Quality shows only what differs from the target branch's report.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
      allow_failure: true
  variables:
    PATCHGATE_ARGUMENTS: "$[[ inputs.arguments ]]"
  cache: []
  script:
    - |
      # Check the change
      # record ARGUMENT...: takes from the arguments of `check` those that say where the reports are.
      record() {
        previous='' own=''
        for argument; do
          case $previous in --junit | --coverage | --policy | --repo) own="$own $previous=$argument" ;; esac
          case $argument in --junit=* | --coverage=* | --policy=* | --repo=*) own="$own $argument" ;; esac
          previous=$argument
        done
        # shellcheck disable=SC2086
        patchgate record --output patchgate.record $own
      }
      export PATCHGATE_CACHE_DIR="$patchgate_folder/cache"
      # The repository, or an earlier job, may have left a file of this name.
      rm -rf patchgate.record
      set -f
      # shellcheck disable=SC2086
      set -- $PATCHGATE_ARGUMENTS
      if [ -z "${CI_MERGE_REQUEST_IID:-}" ] && [ "$CI_PIPELINE_SOURCE" = push ]; then
        record "$@" || echo "Nothing was recorded, so merge requests are not compared with this commit."
      fi
      # On the default branch the change has merged, and there are no approvals to show.
      case "${CI_MERGE_REQUEST_IID:-} $* " in
        *" --advisory "* | [0-9]*) ;;
        *) set -- "$@" --advisory ;;
      esac
      patchgate check "$@"
  artifacts:
    when: always
    paths: [patchgate.record]
    expire_in: 90 days
    reports:
      codequality: gl-code-quality-report.json
