"""The stage as GIF or MP4, with the scenario as the file's comment."""

import contextlib
import math
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import couplinglab_assets as assets
from couplinglab import InputError
from couplinglab.arrays import Floats
from couplinglab.samplers.film import Bond, Film
from couplinglab.scheduling.scheduler import pause
from couplinglab_app.charts import stage
from couplinglab_app.exports.subject import Subject

WIDTH, HEIGHT, FRAME_RATE, MOST_SECONDS = 600, 480, 20, 12.0
_TRAIL_SECONDS = 0.6


def _between(times: Floats, frames: Floats, time: float) -> Floats:
    place = float(np.interp(time, times, np.arange(len(times))))
    low = min(int(place), len(times) - 2)
    return frames[low] + (place - low) * (frames[low + 1] - frames[low])


class _Screen:
    """The stage on a Matplotlib canvas. The backdrop is drawn once, and the rest over it."""

    def __init__(self, subject: Subject, film: Film) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        figure = Figure((WIDTH / 100, HEIGHT / 100), dpi=100)
        self.canvas = FigureCanvasAgg(figure)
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
            self._draw_contours(frame, stage.slack(subject.scenario.potential))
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

    def _draw_contours(self, frame: stage.Box, slack: float) -> None:
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path as Outline

        for rings in filter(None, self.backdrop.contours):
            outline = Outline.make_compound_path(*(Outline(ring, closed=True) for ring in rings))
            colour = self.colours["density"]
            self.axes.add_patch(PathPatch(outline, fc=(colour, 0.05), ec=(colour, 0.16), lw=0.6))
        sizes = np.ptp(frame, axis=1) / [WIDTH, HEIGHT]
        reach = np.minimum(sizes.max(), slack * sizes) * [WIDTH, HEIGHT] / 2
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

    @np.errstate(all="ignore")
    def picture(self, time: float) -> Any:
        pause()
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


def _screen_and_times(subject: Subject) -> tuple[_Screen, Floats]:
    """Until a little after the featured pair meets, at the page's pace if that is short enough."""
    scenario, pace = subject.run.certificate.scenario, stage.pace(subject.scenario)
    film = stage.film_of(scenario, subject.pair, scenario.duration)
    end = min(float(film.times[-1]), max(film.met_at + 2.5 * pace, 6 * pace))
    frames = math.ceil(min(end / pace, MOST_SECONDS) * FRAME_RATE)
    return _Screen(subject, film), np.linspace(0, end, frames)


def write_gif(subject: Subject, path: Path) -> None:
    from PIL import Image

    screen, times = _screen_and_times(subject)
    # One palette for all frames keeps the backdrop still and the file small.
    samples = np.concatenate([screen.picture(time) for time in np.linspace(0, times[-1], 5)])
    palette = Image.fromarray(samples).quantize(128, Image.Quantize.FASTOCTREE)
    frames = (
        Image.fromarray(screen.picture(time)).quantize(palette=palette, dither=Image.Dither.NONE)
        for time in times
    )
    options = {"duration": 1000 // FRAME_RATE, "loop": 0, "comment": subject.provenance}
    next(frames).save(path, "GIF", save_all=True, append_images=frames, **options)


def write_mp4(subject: Subject, path: Path) -> None:
    from imageio_ffmpeg import get_ffmpeg_exe

    screen, times = _screen_and_times(subject)
    with tempfile.TemporaryDirectory() as folder:
        # A scenario can be longer than a command line may be on Windows.
        metadata, log = Path(folder) / "metadata.txt", Path(folder) / "log.txt"
        comment = re.sub(r"[=;#\\\n]", r"\\\g<0>", subject.provenance)
        metadata.write_bytes(f";FFMETADATA1\ncomment={comment}\n".encode())
        command = [
            *(get_ffmpeg_exe(), "-y", "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgb24"),
            *("-s", f"{WIDTH}x{HEIGHT}", "-r", str(FRAME_RATE), "-i", "-"),
            *("-f", "ffmetadata", "-i", str(metadata), "-map_metadata", "1", "-threads", "1"),
            *("-pix_fmt", "yuv420p", "-crf", "20", "-preset", "fast", "-f", "mp4", str(path)),
        ]
        with log.open("wb") as errors:
            encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors)
        assert encoder.stdin
        try:
            # The pipe breaks if the encoder gives up, and its log then says why.
            with contextlib.suppress(OSError), encoder.stdin:
                for time in times:
                    encoder.stdin.write(screen.picture(time).tobytes())
            encoder.wait()
        finally:
            encoder.kill()
            encoder.wait()
        if encoder.returncode:
            reason = log.read_text(encoding="utf-8", errors="replace")[-200:]
            raise InputError(f"The video could not be written: {reason}")
