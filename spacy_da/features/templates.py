"""Feature templates, such as `suffix3[0]` or `lower[-1]+lower[0]`."""

import re
from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from ..crf.arrays import Sparse, bounds
from ..crf.compile import kernel
from ..errors import InputError
from .attributes import Hasher, Slice, hash_words, parse_attribute
from .index import ABSENT, KeyIndex

Slot = int | str  # an offset from the token, or the name of a place in a span
Part = tuple[int, int]  # a slot's number, and a column of the words' hashes

_MAX_OFFSET = 10
_MIX = np.uint64(0x2545F4914F6CDD1D)


def parse_template(template: str, places: Sequence[str]) -> list[tuple[Slot, list[Slice]]]:
    if template.strip() == "bias":
        return []
    parts: list[tuple[Slot, list[Slice]]] = []
    for part in template.split("+"):
        match = re.fullmatch(r"\s*(\w+)\[(?:(-?\d+)|(\w+))\]\s*", part)
        if not match or not (abs(int(match[2])) <= _MAX_OFFSET if match[2] else match[3] in places):
            named = f", or one of {', '.join(places)}" if places else ""
            raise InputError(
                f"Cannot read the feature template {template!r}. Write ATTRIBUTE[PLACE], or "
                f"several joined by +, where PLACE is -{_MAX_OFFSET} to {_MAX_OFFSET}{named}."
            )
        parts.append((int(match[2]) if match[2] else match[3], parse_attribute(match[1])))
    if len(parts) > 1 and any(len(slices) > 1 for _, slices in parts):
        raise InputError(f"The feature template {template!r} joins a gram; use it alone.")
    if len({type(slot) for slot, _ in parts}) > 1:
        raise InputError(f"The feature template {template!r} mixes offsets and named places.")
    return parts


@kernel
def _assemble(
    slot_words: ndarray, word_ids: ndarray, edges: ndarray, joint_ids: ndarray, out: Sparse
) -> None:
    at = 0
    for t in range(slot_words.shape[1]):
        for slot in range(len(slot_words)):
            for column in range(edges[slot], edges[slot + 1]):
                out.ids[at] = word_ids[slot_words[slot, t], column]
                at += out.ids[at] >= 0
        for n in range(len(joint_ids)):
            out.ids[at] = joint_ids[n, t]
            at += out.ids[at] >= 0
        out.offsets[t + 1] = at


def assemble(slot_words: ndarray, word_ids: ndarray, edges: ndarray, joint_ids: ndarray) -> Sparse:
    """Each token's ids that are not -1: word_ids[word, edges[slot]:edges[slot + 1]] for the word
    in each slot, then its column of joint_ids."""
    n = slot_words.shape[1]
    room = np.empty(n * (edges[-1] + len(joint_ids)) + 1, np.int32)  # unused pages stay virtual
    out = Sparse(np.zeros(n + 1, np.int64), room)
    _assemble(slot_words, word_ids, edges, joint_ids, out)
    return out._replace(ids=room[: out.offsets[-1]])


@kernel
def _joint_keys(
    hashes: ndarray, slot_words: ndarray, salts: ndarray, parts: ndarray, keys: ndarray
) -> None:
    """Template n mixes into its salt the hashes of parts[n]: (slot, column) rows, then -1."""
    for n in range(len(keys)):
        for t in range(keys.shape[1]):
            keys[n, t] = salts[n]
        for part in range(parts.shape[1]):
            slot, column = parts[n, part, 0], parts[n, part, 1]
            for t in range(keys.shape[1] if slot >= 0 else 0):
                keys[n, t] = keys[n, t] * _MIX + hashes[column, slot_words[slot, t]]


@kernel
def _word_keys(hashes: ndarray, salts: ndarray, columns: Sparse, keys: ndarray) -> None:
    """Each template mixes its columns of hashes into its salt, unless the word lacks one."""
    for word in range(keys.shape[0]):
        for n in range(keys.shape[1]):
            key, applies = salts[n], True
            for entry in range(columns.offsets[n], columns.offsets[n + 1]):
                value = hashes[columns.ids[entry], word]
                key, applies = key * _MIX + value, applies and value != ABSENT
            keys[word, n] = key if applies else ABSENT


class Templates:
    """Turns the words in some slots into feature keys.

    A *word* template reads one slot, so its keys are computed once per word type. A *joint*
    template reads several, and combines their types' hashes for each token.
    """

    def __init__(self, templates: Sequence[str], places: Sequence[str] = ()) -> None:
        self.slots: list[Slot] = []
        self.slices: list[Slice] = []
        by_word: list[tuple[str, list[Part]]] = []
        self.joint: list[tuple[str, list[Part]]] = []
        for template in templates:
            name = "".join(template.split())
            parts = parse_template(template, places)
            if not parts:  # the bias reads no slice, in any slot
                by_word.append((name, []))
            elif len(parts) == 1:
                by_word += [(name, [self._part(parts[0][0], piece)]) for piece in parts[0][1]]
            else:
                parsed = [self._part(slot, slices[0]) for slot, slices in parts]
                (self.joint if len(dict(parsed)) > 1 else by_word).append((name, parsed))
        self.slots = self.slots or [places[0] if places else 0]
        self.by_word = sorted(by_word, key=lambda entry: entry[1][0][0] if entry[1] else 0)
        slots = [parts[0][0] if parts else 0 for _, parts in self.by_word]
        self.edges = np.searchsorted(slots, np.arange(len(self.slots) + 1))
        sizes = [len(parts) for _, parts in self.by_word]
        columns = [column for _, parts in self.by_word for _, column in parts]
        self._columns = Sparse(bounds(sizes), np.array(columns, np.int32))
        self._salts = hash_words([name for name, _ in self.by_word + self.joint], "text")
        longest = max((len(parts) for _, parts in self.joint), default=0)
        self._joint_parts = np.full((len(self.joint), longest, 2), -1)
        for row, (_, own) in zip(self._joint_parts, self.joint, strict=True):
            row[: len(own)] = own
        self._hasher = Hasher(self.slices)

    def _part(self, slot: Slot, piece: Slice) -> Part:
        if slot not in self.slots:
            self.slots.append(slot)
        if piece not in self.slices:
            self.slices.append(piece)
        return self.slots.index(slot), self.slices.index(piece)

    def hashes(self, words: Sequence[str]) -> ndarray:
        """(slices, words)"""
        return np.ascontiguousarray(self._hasher(words).T)

    def word_keys(self, hashes: ndarray) -> ndarray:
        """(words, word templates)"""
        keys = np.empty((hashes.shape[1], len(self.by_word)), np.uint64)
        _word_keys(np.ascontiguousarray(hashes), self._salts, self._columns, keys)
        return keys

    def joint_keys(self, which: slice, hashes: ndarray, slot_words: ndarray) -> ndarray:
        """(templates, tokens): the keys of some of the joint templates."""
        salts, parts = self._salts[len(self.by_word) :][which], self._joint_parts[which]
        keys = np.empty((len(salts), slot_words.shape[1]), np.uint64)
        _joint_keys(hashes, np.ascontiguousarray(slot_words, np.int32), salts, parts, keys)
        return keys

    def joint_ids(
        self, hashes: ndarray, slot_words: ndarray, index: KeyIndex, learn: bool = False
    ) -> ndarray:
        """(joint templates, tokens). A joint feature is learnt only if it occurs twice."""
        if not learn:
            return index.find(self.joint_keys(slice(None), hashes, slot_words))
        ids = np.empty((len(self.joint), slot_words.shape[1]), np.int32)
        for n in range(len(self.joint)):
            distinct = KeyIndex()
            found = distinct.add(self.joint_keys(slice(n, n + 1), hashes, slot_words)[0])
            ids[n] = index.add(distinct.keys * (np.bincount(found) > 1))[found]
        return ids

    def extract(
        self, words: Sequence[str], slot_words: ndarray, index: KeyIndex, learn: bool
    ) -> Sparse:
        """The features of each column of slot_words, which is (slots, instances)."""
        hashes = self.hashes(words)
        word_ids = (index.add if learn else index.find)(self.word_keys(hashes))
        joint_ids = self.joint_ids(hashes, slot_words, index, learn)
        return assemble(slot_words, word_ids, self.edges, joint_ids)

    def describe(self, words: Sequence[str], slot_words: ndarray, keys: ndarray) -> dict[int, str]:
        """Names such as `suffix3[0]=ase`, by position in `keys`, of those that occur here."""
        wanted, hashes, names = KeyIndex(keys), self.hashes(words), {}

        def name(found: ndarray, template: str, parts: list[Part], in_slots: ndarray) -> None:
            hits = np.flatnonzero(found >= 0)
            for at in hits[np.unique(found[hits], return_index=True)[1]]:
                values = [self.slices[c].of(words[in_slots[slot, at]]) for slot, c in parts]
                shown = " ".join(value or "<edge>" for value in values)
                names[int(found[at])] = f"{template}={shown}" if parts else template

        each_word = np.broadcast_to(np.arange(len(words)), (len(self.slots), len(words)))
        for found, entry in zip(wanted.find(self.word_keys(hashes)).T, self.by_word, strict=True):
            name(found, *entry, each_word)
        for n, entry in enumerate(self.joint):
            name(
                wanted.find(self.joint_keys(slice(n, n + 1), hashes, slot_words)[0]),
                *entry,
                slot_words,
            )
        return names
