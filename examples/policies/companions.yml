# Files that change together: code and its changelog, a manifest and its lock file, a module and its test.
version: 1
rules:
  - id: changelog
    when: change.files.exists(f, f.kind == "source") && !("no-changelog" in pr.labels)
    require: change.touches("/CHANGELOG.md")

  - id: lock-file
    level: warn
    each: file
    when: file.touches("package.json")
    require: file.path.replace("package.json", "package-lock.json") in change.paths
    message: The lock file beside this one did not change.

  - id: new-module-has-a-test
    each: file
    when: file.status == "added" && file.kind == "source" && file.language == "go"
    require: file.path.replace(".go", "_test.go") in change.paths
    message: Add {{ file.path.replace(".go", "_test.go") }}.
