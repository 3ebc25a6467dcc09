"""No command, flag, public name, op or id of a release ever goes away."""

import json

import pytest

from tests.harness import ROOT
from tests.released.surface import surface

RELEASES = sorted((ROOT / "tests" / "samples").glob("surface-*.json"))


def test_a_release_is_on_record():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_everything_that_a_release_had_is_still_there(release):
    today = surface()
    for subject, names in json.loads(release.read_text()).items():
        assert names, subject
        assert sorted(set(names) - set(today[subject])) == [], subject
