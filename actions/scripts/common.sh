# shellcheck shell=bash
# What the actions' scripts share. They keep to bash 3.2, which is what macOS has.
set -euo pipefail

# say LEVEL TEXT: an annotation. The text cannot start a command of its own.
say() {
  local text=${2//%/%25}
  text=${text//$'\r'/%0D}
  echo "::$1 title=patchgate::${text//$'\n'/%0A}"
}

fail() {
  say error "$1" >&2
  exit 2
}

output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# is_on NAME VALUE: GitHub does not check an action's inputs, and a typo must not read as false.
is_on() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE) return 1 ;;
    *) fail "the input '$1' is '$2', but must be true or false" ;;
  esac
}

need() {
  command -v "$1" >/dev/null || fail "$1 is not installed; $2"
}

# flag NAME VALUES: adds the flag to `arguments`, once for each line that is not blank.
flag() {
  local value
  while read -r value; do
    [ -z "$value" ] || arguments+=("--$1=$value")
  done <<<"${2//$'\r'/}"
}

# request URL [CURL OPTION...]: the token goes by standard input, out of other processes' sight.
request() {
  curl --silent --show-error --fail --globoff --retry 3 --retry-max-time 90 --max-time 30 --header @- \
    "$@" <<<"Authorization: Bearer $INPUT_TOKEN"
}

# api PATH [CURL OPTION...]: this repository's part of the REST API.
api() {
  request "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1" "${@:2}"
}
