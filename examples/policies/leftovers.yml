# Lines that should never be merged. Each is annotated where it stands.
version: 1
rules:
  - id: no-focused-tests
    each: line
    when: file.kind == "test"
    require: '!line.text.matches(r"\b(describe|it|test)\.only\(")'
    message: This switches off the other tests in the file.

  - id: no-debugger
    each: line
    when: file.kind == "source"
    require: '!line.text.matches(r"^\s*(debugger;|breakpoint\(\)|binding\.pry)")'

  - id: no-conflict-markers
    each: line
    require: '!line.text.matches("^(<{7}|>{7}) ")'

  - id: todo-names-a-ticket
    level: warn
    each: line
    when: file.kind == "source" && line.text.contains("TODO")
    require: line.text.matches(r"TODO\([A-Z]+-\d+\)")
    message: Write TODO(SHOP-123), so that it can be found again.
