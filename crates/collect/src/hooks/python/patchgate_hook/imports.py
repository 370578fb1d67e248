"""Acts when a module is imported, so that a process which runs no tests loads nothing for them."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Action = Callable[[Any], None]


def find_after(finder: object, name: str, path: Sequence[str] | None, target: ModuleType | None) -> ModuleSpec | None:
    """What the finders that come after `finder` make of a module."""
    finders: list[Any] = list(sys.meta_path)
    for other in finders[finders.index(finder) + 1 :] if finder in finders else []:
        spec: ModuleSpec | None = other.find_spec(name, path, target) if hasattr(other, "find_spec") else None
        if spec is not None:
            return spec
    return None


class Watcher:
    def __init__(self) -> None:
        self.actions: dict[str, Action] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.actions:
            return None
        spec = find_after(self, name, path, target)
        loader: Any = spec and spec.loader
        if not hasattr(loader, "exec_module"):
            return spec
        execute = loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            vars(loader).pop("exec_module", None)
            execute(module)
            if module.__name__ in self.actions:
                self.actions.pop(module.__name__)(module)

        loader.exec_module = execute_and_act
        return spec


WATCHER = Watcher()


def after_import(name: str, action: Action) -> None:
    """Calls `action` with the module `name`: now if it is loaded, or else once it is."""
    if name in sys.modules:
        action(sys.modules[name])
        return
    WATCHER.actions[name] = action
    if WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, WATCHER)


def stop_watching(keep: Sequence[str] = ()) -> None:
    """Leaves the import system as the tests expect it, unless one of the modules in `keep` is still awaited."""
    WATCHER.actions = {name: action for name, action in WATCHER.actions.items() if name in keep}
    if not WATCHER.actions and WATCHER in sys.meta_path:
        sys.meta_path.remove(WATCHER)
