"""What patchgate runs inside Python's test runners. It needs only the standard library, and begins in `startup`."""
