"""Cut the gallery's and the README's pictures from the running page.

Run as `python -m docs.make_pictures`, with the browser tests' dependencies installed.
"""

import io
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageOps

from couplinglab_app import gallery
from couplinglab_app.lessons import Step
from couplinglab_app.page.store import Place
from tests.browser.driver import TWO_FRAMES, Server, Tab, chromium

PICTURES = Path(__file__).parent / "pictures"
THUMBNAIL, MOST_BYTES = (480, 240), 20_000
# The page is drawn at about the thumbnail's shape, so that little is cropped or shrunk.
WIDE = {"width": 760, "height": 500}


def pause_before_meeting(tab: Tab, share: float) -> None:
    """Stop the stage at this share of the time that the featured pair spends apart."""
    apart = tab.page.evaluate(
        "({ met_at, end } = couplingLab.stage.player.film, Math.min(met_at ?? end, end))"
    )
    tab.page.evaluate("time => couplingLab.stage.control({ time, playing: false })", share * apart)
    tab.page.evaluate(TWO_FRAMES)


def thumbnail(tab: Tab, address: str, entry: Step) -> bytes:
    tab.open(f"{address}{Place.of(entry).link}&embed={entry.view or 'stage'}")
    if entry.view:
        shown = tab.page.locator(".charts")
    else:
        pause_before_meeting(tab, 0.7)
        shown = tab.page.locator(".stage .screen")
    picture = Image.open(io.BytesIO(shown.screenshot())).convert("RGB")
    picture = ImageOps.pad(picture, THUMBNAIL, Image.Resampling.LANCZOS, color="white")
    for quality in range(90, 0, -5):
        picture.save(packed := io.BytesIO(), "WEBP", quality=quality, method=6)
        if packed.tell() < MOST_BYTES:
            break
    return packed.getvalue()


def main() -> None:
    with Server() as server, chromium() as browser:
        tab = Tab(browser, viewport=WIDE, color_scheme="light")
        for entry in gallery.entries():
            path = gallery.FOLDER / gallery.picture_name(entry)
            path.write_bytes(thumbnail(tab, server.address, entry))
        tab = Tab(browser, color_scheme="light").open(server.address)
        pause_before_meeting(tab, 0.7)
        tab.page.screenshot(path=PICTURES / "lab.png")
    export = [sys.executable, "-m", "couplinglab_app", "export", "-o", PICTURES / "stage.gif"]
    subprocess.run(export, check=True)


if __name__ == "__main__":
    main()
