# From a run's artifacts to those that count. A pull request can name an artifact as it likes, so only what
# this pattern admits goes on.
def parsed:
  . + (.name | capture("\\Apatchgate-reports\\.(?<job>[A-Za-z0-9_-]{1,100})\\.(?<leg>[0-9]{1,4})\\.(?<legs>[0-9]{1,4})\\.(?<attempt>[0-9]{1,4})\\.(?<tested>[0-9a-f]{40,64})\\.(?<state>whole|partial)\\.[0-9]+\\z"))
  | (.leg, .legs, .attempt) |= tonumber;

# The last attempt of one leg. Jobs that share a name cannot be told apart, so all must have been run again.
def last_attempt:
  group_by(.attempt) | (map(length) | max) as $jobs | last
  | if length < $jobs then map(.state = "partial") else . end;

def max_bytes: 4 * 1024 * 1024 * 1024;

# actions/download-artifact lists no more of a run's artifacts, and only warns of an id that it did not find.
def max_artifacts: 1000;

(length > max_artifacts) as $too_many
| [map(parsed) | group_by([.job, .leg])[] | last_attempt[]]
| ((map(.size_in_bytes) | add // 0) > max_bytes) as $too_large
| {
    found: (length > 0),
    ids: (map(select((.expired or $too_large) | not) | .id | tostring) | join(",")),
    tested: (.[0].tested // ""),
    # Each completes "the run of ... did not finish".
    gaps: [
      (select($too_large) | "the download, which is over 4 GiB,"),
      (select($too_many) | "the download, from a run with over 1,000 artifacts,"),
      (select(map(.tested) | unique | length > 1) | "the jobs, which tested different commits,"),
      (group_by(.job)[] | .[0].job as $job | (map(.legs) | max) as $legs | (map(.leg) | unique | length) as $reported
        | if any(.expired) then "job \($job), whose reports have expired,"
          elif $reported < $legs then "\($legs - $reported) of \($legs) jobs named \($job)"
          elif any(.state == "partial") then "job \($job)"
          else empty end)
    ]
  }
