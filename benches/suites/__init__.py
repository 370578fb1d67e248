"""A module per suite, each with `run(bench: Bench) -> None`."""
