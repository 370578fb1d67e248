"""Starts patchgate's hook, and then the `sitecustomize` that this file hides, if there is one.

Every Python that the test command starts runs this file, so it must suit all versions.
"""

import os
import sys

OLDEST_PYTHON = (3, 8)

is_wanted = sys.version_info >= OLDEST_PYTHON and "PATCHGATE_WORK" in os.environ and "patchgate_hook" not in sys.modules
if is_wanted:
    import patchgate_hook

ours = os.path.normcase(os.path.dirname(os.path.abspath(__file__)))
sys.path[:] = [folder for folder in sys.path if os.path.normcase(os.path.abspath(folder)) != ours]

if is_wanted:
    import patchgate_hook.startup

    patchgate_hook.startup.start()

this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", this)
