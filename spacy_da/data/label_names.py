"""Telling when two sets of labels may have two names for one thing."""

from collections.abc import Set


def alike_labels(ours: Set[str], theirs: Set[str], by_prefix: bool = True) -> list[tuple[str, str]]:
    """Pairs of unshared labels that differ only in case, or of which one shortens the other."""

    def are_alike(first: str, second: str) -> bool:
        short, long = sorted((first.casefold(), second.casefold()), key=len)
        return short == long or (by_prefix and len(short) >= 3 and long.startswith(short))

    return [(a, b) for a in sorted(ours - theirs) for b in sorted(theirs - ours) if are_alike(a, b)]
