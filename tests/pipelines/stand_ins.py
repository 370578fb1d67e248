"""Stands in for GitHub's cache and artifact actions, which cannot be had without a network.

Artifacts are the folders artifacts/RUN/ID/NAME, and caches the folders caches/REF/KEY.
"""

import os
import shutil
import sys
import time
from pathlib import Path
from urllib.parse import quote

INPUTS = ("path", "key", "restore-keys", "name", "artifact-ids", "run-id")


def action_yml(command: str) -> str:
    inputs = "".join(f"  {name}: {{description: x, default: ''}}\n" for name in INPUTS)
    variables = "".join(f"        WITH_{name.replace('-', '_')}: ${{{{ inputs.{name} }}}}\n" for name in INPUTS)
    return (
        f"name: stand-in\ndescription: x\ninputs:\n{inputs}"
        "outputs:\n  cache-hit: {description: x, value: '${{ steps.run.outputs.hit }}'}\n"
        "runs:\n  using: composite\n  steps:\n    - id: run\n      shell: bash\n"
        f"      run: {sys.executable} -S {__file__} {command}\n      env:\n{variables}"
    )


def scope(store: Path, ref: str) -> Path:
    return store / "caches" / quote(ref, safe="")


def given(name: str) -> str:
    return os.environ[f"WITH_{name}"].strip()


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        # Times are not kept.
        shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copy)
    else:
        shutil.copy(source, target)


def restore(store: Path) -> None:
    for ref in (os.environ["GITHUB_REF"], "refs/heads/main"):
        for prefix in (given("key"), *given("restore_keys").split()):
            if entry := max(scope(store, ref).glob(f"{prefix}*"), default=None):
                copy(entry, Path(given("path")))
                print(f"restored {entry.name} of {ref}")
                with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
                    print(f"hit={str(entry.name == given('key')).lower()}", file=outputs)
                return


def save(store: Path) -> None:
    entry = scope(store, os.environ["GITHUB_REF"]) / given("key")
    assert not entry.exists(), "an entry cannot be replaced"
    copy(Path(given("path")), entry)


def upload(store: Path) -> None:
    paths = [Path(line).resolve() for line in given("path").splitlines()]
    top = os.path.commonpath([path.parent if path.is_file() else path for path in paths])
    artifact = store / "artifacts" / os.environ["GITHUB_RUN_ID"] / str(time.time_ns() // 1000 % 10**12) / given("name")
    for path in paths:
        copy(path, artifact / path.relative_to(top))


def download(store: Path) -> None:
    ids = given("artifact_ids").split(",")
    for number in ids:
        (artifact,) = (store / "artifacts" / given("run_id") / number).iterdir()
        copy(artifact, Path(given("path")) / (artifact.name if len(ids) > 1 else ""))


if __name__ == "__main__":
    commands = {"restore": restore, "save": save, "upload": upload, "download": download}
    if sys.argv[1] != "nothing":
        commands[sys.argv[1]](Path(os.environ["STAND_IN_STORE"]))
