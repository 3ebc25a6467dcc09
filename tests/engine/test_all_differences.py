import pytest

from wireproof.core.all_differences import all_differences


def listed(expected, got, **options):
    return [(found.pointer, found.kind) for found in all_differences(expected, got, **options)]


def notes(*numbers):
    return [{"id": n, "text": f"note {n}", "owner": "ada", "done": False} for n in numbers]


@pytest.mark.parametrize(
    ("expected", "got", "differences"),
    [
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1.0}, []),
        ({"__a": 1, "b": 1}, {"__a": True, "c": 1}, ["/__a", "/b", "/c"]),
        ([1, 0], [True, False], ["/0", "/1"]),
        ({"a/b": [[1, 2]]}, {"a/b": [[1, 3]]}, ["/a~1b/0/1"]),
        (notes(1, 2, 3, 4), notes(1, 3, 4), ["/1"]),
        (notes(1, 3), notes(1, 2, 3), ["/1"]),
        ([1, 2, 3], [3, 1, 2], [""]),
        ("\ud800", "x", [""]),
    ],
)
def test_every_difference_is_listed_as_json_sees_it(expected, got, differences):
    assert [pointer for pointer, _ in listed(expected, got)] == differences


def test_the_items_of_an_unordered_array_are_paired():
    def unordered(steps):
        return steps == ("notes",)

    got = notes(5, 4, 3, 2, 1)
    assert listed({"notes": notes(1, 2, 3, 4, 5)}, {"notes": got}, unordered=unordered) == []
    got[0]["done"], got[3]["owner"] = True, "bob"
    assert listed({"notes": notes(1, 2, 3, 4, 5, 1)}, {"notes": got}, unordered=unordered) == [
        ("/notes/0", "an item of notes is missing"),
        ("/notes/1/owner", "owner differs"),
        ("/notes/4/done", "done differs"),
    ]


def test_the_list_is_bounded_and_never_empty_for_values_that_differ():
    assert len(listed(list(range(500)), list(range(500, 1000)), limit=7)) == 7
    assert listed({"a": 1, "b": 2}, {"a": 2, "b": 3}, seconds=-1) == [("/a", "a differs")]
