from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from front import Front
from github import GitHub
from world import World


@pytest.fixture
def world(tmp_path: Path) -> Iterator[World]:
    with closing(World(tmp_path)) as world:
        yield world


@pytest.fixture
def front(world: World) -> Iterator[Front]:
    with closing(Front(world)) as front:
        yield front


@pytest.fixture
def github(world: World, front: Front) -> GitHub:
    return GitHub(world, front)
