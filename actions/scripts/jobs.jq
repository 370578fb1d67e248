# From a run's jobs to their `results`, and those that were `lost` before they could upload anything.
# $gate is the gate's job, if it belongs to the same workflow.

# In a later run, the gate's own results would stand against the approval that it waited for.
def is_gate: $gate != "" and (.name == $gate or .name == "no-verdict");

# GitHub lists a check run that the job's token made among the jobs of the commit's first run.
def is_own_check_run: (.name | startswith("patchgate (")) and (.steps | length) == 0 and (.labels | length) == 0;

def has_passed($step): any(.steps[]?; .name == $step and .conclusion == "success");

def is_lost:
  (.labels | length) > 0 and IN(.conclusion; "failure", "cancelled", "timed_out")
  and (has_passed("Set up job") and has_passed("Complete job") | not);

map(select(is_gate or is_own_check_run | not))
| {
    results: map({name, result: (.conclusion // .status)}),
    # Each completes "the run of ... did not finish". A pull request names its own jobs, so only plain characters go on.
    lost: (map(select(is_lost) | "job \(.name | gsub("[^A-Za-z0-9 _.,()/-]"; "?") | .[:100])") | .[:5])
  }
