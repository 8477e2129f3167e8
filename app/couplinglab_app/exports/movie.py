"""The stage as GIF or MP4, with the scenario as the file's comment."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import couplinglab_assets as assets
from couplinglab import InputError
from couplinglab.arrays import Floats
from couplinglab.engine.film import Bond, Film
from couplinglab_app import stage
from couplinglab_app.exports.subject import Subject, from_extra

WIDTH, HEIGHT, FRAME_RATE, MOST_SECONDS = 600, 480, 20, 12.0
_TRAIL_SECONDS = 0.6


def _between(times: Floats, frames: Floats, time: float) -> Floats:
    place = float(np.interp(time, times, np.arange(len(times))))
    low = min(int(place), len(times) - 2)
    return frames[low] + (place - low) * (frames[low + 1] - frames[low])


class _Screen:
    """The stage on a Matplotlib canvas. The backdrop is drawn once, and the rest over it."""

    def __init__(self, subject: Subject, film: Film) -> None:
        figure = from_extra("matplotlib.figure").Figure((WIDTH / 100, HEIGHT / 100), dpi=100)
        self.canvas = from_extra("matplotlib.backends.backend_agg").FigureCanvasAgg(figure)
        self.axes = axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
        self.film, self.colours = film, assets.palette()["light"]
        self.trail = _TRAIL_SECONDS * stage.pace(subject.scenario)
        frame = stage.window(subject.scenario, film)
        self.backdrop = stage.backdrop_for(subject.scenario, frame)
        if len(frame) == 1:
            x = np.linspace(*self.backdrop.extent[0], len(self.backdrop.curve))
            axes.fill_between(x, -1, self.backdrop.curve, color=self.colours["density"], alpha=0.13)
            axes.plot(x, self.backdrop.curve, color=self.colours["density"])
            axes.set(xlim=frame[0], ylim=(-0.1, 1.1))
        else:
            self._draw_contours(frame)
        styles = {"x": "o", "y": "D", "together": "o"}
        for role, label in zip(styles, ("X", "Y", "met"), strict=True):
            axes.plot([], [], styles[role], color=self.colours[role], label=label)
        axes.legend(loc="upper right", ncols=3, frameon=False, handletextpad=0, columnspacing=0.6)
        self.canvas.draw()
        self.empty = self.canvas.copy_from_bbox(figure.bbox)
        self.artists = {
            (role, part): axes.plot([], [], color=self.colours[role], **style)[0]
            for part, style in (
                ("cloud", {"ls": "", "ms": 3, "mew": 0, "alpha": 0.8 if film.threads else 0.35}),
                ("trail", {"lw": 1.2, "alpha": 0.55}),
                ("bead", {"ls": "", "ms": 11, "mec": "white"}),
            )
            for role in styles
        }
        for (role, part), artist in self.artists.items():
            artist.set_marker(styles[role] if part != "trail" else "")
        self.mirror = axes.plot([], [], "--", color=self.colours["muted"], lw=1)[0]
        self.label = axes.text(0.02, 0.96, "", transform=axes.transAxes, va="top", size=13)

    def _draw_contours(self, frame: stage.Box) -> None:
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path as Outline

        for rings in filter(None, self.backdrop.contours):
            outline = Outline.make_compound_path(*(Outline(ring, closed=True) for ring in rings))
            colour = self.colours["density"]
            self.axes.add_patch(PathPatch(outline, fc=(colour, 0.05), ec=(colour, 0.16), lw=0.6))
        sizes = np.ptp(frame, axis=1) / [WIDTH, HEIGHT]
        reach = np.minimum(sizes.max(), 12 * sizes) * [WIDTH, HEIGHT] / 2
        centre = np.mean(frame, axis=1)
        self.axes.set(
            xlim=centre[0] + reach[0] * np.array([-1, 1]),
            ylim=centre[1] + reach[1] * np.array([-1, 1]),
        )

    def _placed(self, points: Floats) -> tuple[Floats, Floats]:
        """On a line, points sit on the curve of U."""
        if points.shape[1] > 1:
            return points[:, 0], points[:, 1]
        x = np.linspace(*self.backdrop.extent[0], len(self.backdrop.curve))
        return points[:, 0], np.interp(points[:, 0], x, self.backdrop.curve)

    def picture(self, time: float) -> Any:
        film, met = self.film, time >= self.film.met_at
        cloud, beads = (
            _between(film.cloud_times, film.cloud, time),
            _between(film.times, film.path, time),
        )
        together = film.bonds[np.searchsorted(film.cloud_times, time, "right") - 1] == Bond.TOGETHER
        times = np.union1d(
            film.times, [time, max(time - self.trail * (1 + 2 * film.velocities), 0)]
        )
        times = times[(times >= time - self.trail * (1 + 2 * film.velocities)) & (times <= time)]
        trails = np.array([_between(film.times, film.path, t) for t in times])
        self.canvas.restore_region(self.empty)
        for (role, part), artist in self.artists.items():
            chain, joined = int(role == "y"), role == "together"
            points = {
                "cloud": cloud[chain, together == joined],
                "trail": trails[(times >= film.met_at) == joined, chain],
                "bead": beads[chain : chain + (met == joined)],
            }[part]
            artist.set_data(*self._placed(points))
            self.axes.draw_artist(artist)
        if film.mirror and not met:
            middle, gap = (np.append(v, 0.0)[:2] for v in (beads.mean(axis=0), beads[0] - beads[1]))
            along = 1e3 * np.array([-gap[1], gap[0]]) / (np.linalg.norm(gap) + 1e-300)
            self.mirror.set_data(*np.transpose([middle - along, middle + along]))
            self.axes.draw_artist(self.mirror)
        fate = (
            "blown up"
            if time >= film.lost_at
            else f"met at t = {film.met_at:.3g}"
            if met
            else "apart"
        )
        self.label.set(
            text=f"t = {time:.2f}   {fate}", color=self.colours["together" if met else "ink"]
        )
        self.axes.draw_artist(self.label)
        return np.asarray(self.canvas.buffer_rgba())[..., :3].copy()


def _pictures(subject: Subject) -> Iterator[Any]:
    """Until a little after the featured pair meets, at the page's pace if that is short enough."""
    scenario, pace = subject.run.certificate.scenario, stage.pace(subject.scenario)
    film = stage.film_of(scenario, subject.pair, scenario.duration)
    end = min(float(film.times[-1]), max(film.met_at + 2.5 * pace, 6 * pace))
    screen = _Screen(subject, film)
    with np.errstate(all="ignore"):
        yield from map(
            screen.picture,
            np.linspace(0, end, math.ceil(min(end / pace, MOST_SECONDS) * FRAME_RATE)),
        )


def write_gif(subject: Subject, path: Path) -> None:
    image = from_extra("PIL.Image")
    pictures = list(_pictures(subject))
    # One palette for all frames keeps the backdrop still and the file small.
    palette = image.fromarray(np.concatenate(pictures[:: len(pictures) // 4 + 1] + pictures[-1:]))
    palette = palette.quantize(128, image.Quantize.FASTOCTREE)
    first, *rest = (image.fromarray(p).quantize(palette=palette, dither=0) for p in pictures)
    options = {"duration": 1000 // FRAME_RATE, "loop": 0, "comment": subject.provenance}
    first.save(path, "GIF", save_all=True, append_images=rest, **options)


def write_mp4(subject: Subject, path: Path) -> None:
    import subprocess

    command = [
        *(from_extra("imageio_ffmpeg").get_ffmpeg_exe(), "-y", "-loglevel", "error"),
        *("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", str(FRAME_RATE)),
        *("-i", "-", "-pix_fmt", "yuv420p", "-crf", "20", "-preset", "fast"),
        *("-metadata", f"comment={subject.provenance}", "-f", "mp4", str(path)),
    ]
    frames = b"".join(picture.tobytes() for picture in _pictures(subject))
    encoder = subprocess.run(command, input=frames, capture_output=True, check=False)
    if encoder.returncode:
        raise InputError(
            f"The video could not be written: {encoder.stderr.decode(errors='replace')[-200:]}"
        )
