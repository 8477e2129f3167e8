"""A lab that one presenter steers and any number of people follow."""

from __future__ import annotations

import secrets
from functools import cached_property
from typing import TYPE_CHECKING

from couplinglab_app.page.lab import Lab
from couplinglab_app.page.site import Site

if TYPE_CHECKING:
    from couplinglab_app.page.visit import Visit


class Room:
    def __init__(self, site: Site, address: str, secret: str) -> None:
        self.site, self.address, self._secret = site, address, secret
        # Everyone on the server, whether they follow or not.
        self.visits: set[Visit] = set()
        # Until a presenter has come, nobody is told of a room.
        self.live = False

    @cached_property
    def lab(self) -> Lab:
        return Lab(self.site, self.site.start)

    def admits(self, secret: str) -> bool:
        return secrets.compare_digest(secret.encode(errors="replace"), self._secret.encode())

    @cached_property
    def invitation(self) -> dict[str, str]:
        import segno

        code = segno.make_qr(self.address).svg_data_uri(scale=8, border=3, light="white")
        return {"address": self.address, "code": code}

    def tell_roles(self, everyone: bool = False) -> None:
        for visit in self.visits:
            if everyone or visit.presenter:
                visit.tell_role()
