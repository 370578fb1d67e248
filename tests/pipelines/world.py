"""A project on a mock host, with one pull request."""

import json
import os
import re
import shutil
import subprocess
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
BINARY = BUILT / "patchgate"

PRICE = "def price(count):\n    total = count * 10\n    if count > 5:\n        total -= {}\n    return total\n"
TESTS = """from shop import price

def test_few():
    assert price(1) == 10

def test_many():
    assert price(6) <= 55
"""
POLICY = """version: 1
rules:
  - {id: tests-pass, require: tests.failed == 0}
  - {id: reviewed, require: approvals.count >= 1}
"""
FAULTY_LINE = ("shop.py", 4)
# A default branch with a test that fails, and one that a pull request then removes.
RED_MAIN = {
    "test_old.py": "def test_old():\n    assert 1 == 2\n",
    "test_extra.py": "def test_extra():\n    assert True\n",
}
REMOVES_A_TEST = {"test_extra.py": "import tax\n", "tax.py": "def tax(price):\n    rate = 5\n    return price * rate\n"}
LABEL_ACTION = "\nactions:\n  - when: change.touches('tax.py')\n    label: tax\n"


@dataclass(frozen=True)
class Ran:
    status: int
    log: str

    def exits(self, status: int) -> "Ran":
        assert self.status == status, self.log
        return self

    def logs(self, text: str) -> "Ran":
        assert text in self.log, self.log
        return self


class World:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.folders = 0
        self.mock = subprocess.Popen([BUILT / "examples/mock_host"], stdout=subprocess.PIPE, text=True)
        assert self.mock.stdout
        self.url = self.mock.stdout.readline().strip()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.new_folder("home")),
            "TMPDIR": str(self.new_folder("tmp")),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{who}_NAME": "Dev" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "dev@example.com" for who in ("AUTHOR", "COMMITTER")},
            # The tests' own environment has all that the workflows install.
            "PIP_NO_INDEX": "1",
            # Whatever is meant for another machine goes to the mock, which counts it as a violation.
            **dict.fromkeys(("http_proxy", "https_proxy"), self.url),
            "no_proxy": "127.0.0.1",
        }
        self.project.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.base = self.head = self.merge = self.commit({"shop.py": PRICE.format(5), "conftest.py": ""})
        self.to_main({"test_shop.py": TESTS, ".patchgate.yml": POLICY})
        self.state("git", "PUT", str(self.project))
        self.state("pulls", "POST", {"head": self.head, "base_sha": self.base})

    def close(self) -> None:
        try:
            assert self.state("violations") == []
        finally:
            self.mock.kill()
            self.mock.communicate()

    def new_folder(self, name: str) -> Path:
        self.folders += 1
        folder = self.folder / f"{name}-{self.folders}"
        folder.mkdir()
        return folder

    def run(self, *command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Ran:
        done = subprocess.run(
            command,
            cwd=cwd or self.project,
            env={**self.environment, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        return Ran(done.returncode, re.sub(r"\x1b\[[0-9;]*m", "", done.stdout))

    def git(self, *arguments: str | Path, cwd: Path | None = None) -> str:
        return self.run("git", *arguments, cwd=cwd).exits(0).log.strip()

    def commit(self, files: Mapping[str, str]) -> str:
        write(self.project, files)
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message=Change the shop")
        return self.git("rev-parse", "HEAD")

    def to_main(self, files: Mapping[str, str]) -> None:
        self.base = self.commit(files)

    def push(self, *, passing: bool, files: Mapping[str, str] | None = None, main_moves: bool = True) -> None:
        """Replaces the pull request's head. The default branch then moves, so that the merge differs from the head."""
        self.git("switch", "--quiet", "--force-create", "feature")
        self.head = self.commit({"shop.py": PRICE.format(6 if passing else 1), **(files or {})})
        self.git("switch", "--quiet", "main")
        if main_moves:
            self.to_main({"NEWS": self.head})
        self.git("switch", "--quiet", "--detach")
        self.git("merge", "--quiet", "--no-ff", "--no-edit", "feature")
        self.merge = self.git("rev-parse", "HEAD")
        self.git("switch", "--quiet", "main")
        self.git("update-ref", "refs/pull/7/merge", self.merge)
        self.git("update-ref", "refs/pull/7/head", self.head)
        self.state("pulls/0/head", "PUT", self.head)
        self.state("pulls/0/base_sha", "PUT", self.base)

    def approve(self) -> None:
        self.state("pulls/0/reviews", "POST", {})

    def checkout(self, commit: str, origin: str) -> Path:
        """A clone of one commit, as both hosts make by default."""
        folder = self.new_folder("checkout")
        self.git("init", "--quiet", "--template=", cwd=folder)
        self.git("fetch", "--quiet", "--depth=1", f"file://{self.project}", commit, cwd=folder)
        self.git("checkout", "--quiet", commit, cwd=folder)
        self.git("remote", "add", "origin", origin, cwd=folder)
        # act copies no empty folder, and a repository needs refs/.
        self.git("update-ref", "refs/remotes/checked-out", commit, cwd=folder)
        return folder

    def state(self, pointer: str, method: str = "GET", value: object = None) -> Any:  # noqa: ANN401
        body = None if method == "GET" else json.dumps(value).encode()
        request = urllib.request.Request(f"{self.url}/_mock/state/{pointer}", body, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def comments(self) -> list[str]:
        return [comment["body"] for comment in self.state("pulls/0/comments") if not comment["position"]]

    def start_from_red_main(self, host: str, *flags: str) -> None:
        """Everything as `init` writes it, with one action added to the policy."""
        policy = self.project / ".patchgate.yml"
        policy.unlink()
        self.run(BINARY, "init", "--host", host, *flags).exits(0)
        self.to_main({".patchgate.yml": policy.read_text() + LABEL_ACTION, **RED_MAIN})

    def assert_compared_with_red_main(self) -> None:
        (comment,) = self.comments()
        assert "test_extra" in comment and "test_old" in comment, comment
        assert re.search(r"\([-−]\d", comment), f"no fall in coverage in {comment}"
        assert self.state("pulls/0/labels") == ["tax"]

    def small_source(self) -> Path:
        """The actions, beside a crate that builds in a second and hands over to the real program."""
        source = self.new_folder("source")
        for name in ("actions", "templates"):
            shutil.copytree(ROOT / name, source / name)
        for name in ("action.yml", "LICENSE"):
            shutil.copy(ROOT / name, source)
        package = f'name = "patchgate"\nversion = "{self.version()}"\n'
        program = f"std::process::Command::new({json.dumps(str(BINARY))}).args(std::env::args_os().skip(1))"
        files = {
            "Cargo.toml": f'[package]\n{package}edition = "2021"\n[workspace]\n',
            "Cargo.lock": f"version = 4\n\n[[package]]\n{package}",
            "src/main.rs": f'fn main() {{ panic!("{{}}", std::os::unix::process::CommandExt::exec({program})) }}',
            "examples/README.md": "",
            "crates/README.md": "",
        }
        write(source, files)
        return source

    def release(self, source: Path, folder: Path) -> None:
        """Made as the release workflow makes one. Its program says where it came from."""
        program = self.new_folder("program") / "patchgate"
        program.write_text(f'#!/bin/sh\necho "the released program runs" >&2\nexec "{BINARY}" "$@"\n')
        program.chmod(0o755)
        package = source / "actions/scripts/package.sh"
        self.run(package, "archive", folder, f"{os.uname().machine}-unknown-linux-musl", program).exits(0)
        self.run(package, "checksums", folder, f"v{self.version()}").exits(0)

    def version(self) -> str:
        return self.run(BINARY, "--version").log.split()[1]


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def example(name: str) -> str:
    return (ROOT / "examples/workflows" / name).read_text()
