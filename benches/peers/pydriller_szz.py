"""PyDriller's diffs and SZZ over every STEP-th commit of a repository: pydriller_szz.py REPO STEP."""

import re
import subprocess
import sys

from pydriller import Git

FIX = re.compile(r"\b(fix(e[sd]|ing)?|bugs?|bugfix|defects?)\b", re.IGNORECASE)


def main(repo: str, step: int) -> None:
    listed = subprocess.run(["git", "-C", repo, "rev-list", "--no-merges", "HEAD"], capture_output=True, check=True)
    git = Git(repo)
    lines = blamed = 0
    for sha in listed.stdout.decode().split()[::step]:
        commit = git.get_commit(sha)
        lines += sum(len(file.diff_parsed["added"]) for file in commit.modified_files)
        if FIX.search(commit.msg):
            blamed += len(git.get_commits_last_modified_lines(commit))
    print(lines, blamed)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
