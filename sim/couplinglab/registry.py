"""Tables of named things, from which menus, validation and conformance tests follow."""

import importlib
import pkgutil
import re
import unicodedata
from collections.abc import Iterator, Mapping, ValuesView
from functools import lru_cache
from typing import Any, TypeVar

from couplinglab.errors import InputError, quoted, suggestion


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-‐–]", "", unicodedata.normalize("NFKC", name)).casefold()


def choose(key: str, value: object, spellings: Mapping[str, tuple[str, ...]]) -> str:
    """The name in `spellings` that `value` stands for."""
    for name, others in spellings.items():
        if isinstance(value, str) and plain(value) in map(plain, (name, *others)):
            return name
    raise InputError(
        f"{key} = {quoted(value)} is not known.{suggestion(str(value), spellings)}"
        f" Allowed: {', '.join(spellings)}."
    )


# An object or a class, with a `name`, `aliases` and a `menu_order`.
T = TypeVar("T", bound=Any)


class Registry(Mapping[str, T]):
    """The entries that the modules of `package` register. They are imported on first use."""

    def __init__(self, key: str, package: str) -> None:
        self._key = key
        self._package = package
        self._entries: dict[str, T] = {}
        self._complete = False

    def register(self, entry: T) -> T:
        entries = [*self._entries.items(), (entry.name, entry)]
        self._entries = dict(sorted(entries, key=lambda item: item[1].menu_order))
        return entry

    def find(self, spelling: object) -> T:
        """The entry that a user means by `spelling`."""
        return self[choose(self._key, spelling, {name: self[name].aliases for name in self})]

    def _all(self) -> dict[str, T]:
        if not self._complete:
            folders = importlib.import_module(self._package).__path__
            for module in pkgutil.walk_packages(folders, f"{self._package}."):
                importlib.import_module(module.name)
            self._complete = True
        return self._entries

    def __getitem__(self, name: str) -> T:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def values(self) -> ValuesView[T]:
        return self._all().values()

    def __len__(self) -> int:
        return len(self._all())
