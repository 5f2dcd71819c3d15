from dataclasses import FrozenInstanceError, field, replace

import pytest

from agents.frozen import frozen


@frozen
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@frozen
class Labelled(Point):
    label: str = ""


def test_values_are_compared_hashed_and_shown_by_their_fields():
    assert {Point(1, "a"), Point(1, "b"), replace(Point(1), x=2)} == {Point(1), Point(2)}
    assert Labelled(1, label="a") not in (Point(1), Labelled(1, label="b"))
    assert repr(Labelled(1, "hidden", "a")) == "Labelled(x=1, label='a')"


@pytest.mark.parametrize("name", ["x", "label", "unknown"])
def test_nothing_can_be_changed(name):
    with pytest.raises(FrozenInstanceError):
        setattr(Labelled(1), name, 2)
    with pytest.raises(FrozenInstanceError):
        delattr(Labelled(1), name)
