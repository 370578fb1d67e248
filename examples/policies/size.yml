# Changes small enough to review, and no large or executable strays.
version: 1
rules:
  - id: reviewable-size
    level: warn
    require: change.files.filter(f, f.kind == "source").map(f, f.added + f.deleted).sum() <= 500
    unblock: split the change

  - id: few-files
    require: size(change.files) <= 15 || "bulk-change" in pr.labels

  - id: no-binaries
    each: file
    when: file.status != "deleted" && !file.within("assets/**", "testdata/")
    require: file.content in ["text", "symlink", "submodule"]
    message: Keep binary and very large files out of git.
    waivable-by: [maintain]

  - id: mode-changes
    level: note
    each: file
    require: '!file.mode_changed'
    message: The mode of this file changed.
