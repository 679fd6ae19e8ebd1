"""A few of the model's histories. `python -m tests.sync.model` runs as many as you like."""

import shutil

import pytest

from tests.sync.model import History, through_the_command, through_the_plan
from tests.sync.team import Folder, Repository

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git merges the lock")

RARE_MERGES = [1295, 2584, 3532, 3637, 3700, 4489, 4701, 5341, 6329, 7036, 7428, 7510, 8532]


@pytest.mark.parametrize("seed", [*range(12), *RARE_MERGES])
def test_every_file_ends_with_the_last_edit(project, seed):
    History(seed, project, Folder, through_the_plan).play()


@pytest.mark.parametrize("seed", range(12, 16))
def test_so_it_does_through_the_command_in_a_real_repository(project, seed):
    History(seed, project, Repository, through_the_command).play()
