"""Makes a change that is known from one form of some data in another form of it."""

from migrate.model.align import gaps, same
from migrate.model.node import Json, as_dict


def patched(actual: Json, old: Json, new: Json, *, as_sets: bool = False) -> Json:
    """`actual`, with the change that leads from `old` to `new`. None stands for a missing value."""
    if same(old, new):
        return actual
    if isinstance(actual, dict) and isinstance(new or old, dict):
        result, old, new = dict(actual), as_dict(old), as_dict(new)
        for key in old | new:
            result[key] = patched(actual.get(key), old.get(key), new.get(key), as_sets=as_sets)
            if result[key] is None:
                del result[key]
        return result or None
    if isinstance(actual, list) and as_sets:
        kept = [item for item in actual if item in (new or ()) or item not in (old or ())]
        return kept + [item for item in new or () if item not in kept] or None
    if isinstance(actual, list) and isinstance(old, list) and isinstance(new, list):
        return _patched_list(actual, old, new)
    return new


def _patched_list(actual: list[Json], old: list[Json], new: list[Json]) -> list[Json]:
    has, had, wants = ([repr(item) for item in items] for items in (actual, old, new))
    # Where `actual` has more or fewer items than `old`, later positions shift.
    uneven = [(ours, theirs) for ours, theirs in gaps(had, has) if len(ours) != len(theirs)]
    result = list(actual)
    for gone, come in reversed(list(gaps(had, wants))):
        if any(ours.start < gone.stop and gone.start < ours.stop for ours, _ in uneven):
            return new
        shift = sum(len(theirs) - len(ours) for ours, theirs in uneven if ours.stop <= gone.start)
        result[gone.start + shift : gone.stop + shift] = new[come.start : come.stop]
    return result
