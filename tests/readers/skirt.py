"""Writes a dancer who sways and twirls by a point cache, a skirt for her, and their scene.

Usage: skirt.py FOLDER [PHYS_SIM]. Given the program, it also runs the scene and makes skirt.png.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

FPS, DURATION = 60, 5
AROUND, DOWN = 48, 20
WAIST, HIPS, HEM = 1.06, 0.92, 0.5

# Height, half width and half depth, in metres.
TRUNK = [
    (0.80, 0.020, 0.015),
    (0.82, 0.120, 0.080),
    (0.86, 0.165, 0.110),
    (HIPS, 0.178, 0.122),
    (0.99, 0.155, 0.108),
    (WAIST, 0.125, 0.090),
    (1.14, 0.128, 0.092),
    (1.22, 0.140, 0.100),
    (1.23, 0.001, 0.001),
]
LEG = [
    (0.00, 0.036, 0.040),
    (0.10, 0.030, 0.032),
    (0.33, 0.052, 0.056),
    (0.48, 0.046, 0.048),
    (0.70, 0.070, 0.076),
    (0.88, 0.074, 0.084),
]
SKIRT = [(HEM, 0.44, 0.40), (HIPS, 0.205, 0.155), (0.99, 0.172, 0.127), (WAIST, 0.133, 0.098)]

SCENE = f"""[simulation]
duration = {DURATION}
drag = 1

[plane.floor]
normal = [0, 1, 0]

[mesh.body]
file = "body.obj"
cache = {{ file = "dance.pc2", fps = {FPS} }}

[cloth.skirt]
file = "skirt.obj"
mass = 0.15
bending = 2e-5
thickness = 0.006
pin_box = {{ min = [-1, {WAIST - 0.001:.3f}, -1], max = [1, 2, 1] }}
attach = "body"
"""


def tube(profile: list[tuple[float, float, float]], around: int, rings: int) -> tuple[Any, Any]:
    """Vertices and quadrilaterals about the y axis. Each ring repeats its first vertex, as a seam."""
    heights, widths, depths = np.array(profile).T
    y = np.linspace(heights[0], heights[-1], rings)[:, None]
    angles = 2 * np.pi * (np.arange(around + 1) % around) / around
    x = np.interp(y, heights, widths) * np.cos(angles)
    z = np.interp(y, heights, depths) * np.sin(angles)
    vertices = np.stack([x, y + 0 * x, z], axis=-1).reshape(-1, 3)
    firsts = np.arange(len(vertices)).reshape(rings, -1)[:-1, :-1].reshape(-1, 1)
    return vertices, firsts + np.array([0, around + 1, around + 2, 1])


def body() -> tuple[Any, Any]:
    vertices, faces = tube(TRUNK, 40, 30)
    for side in (-1, 1):
        leg, own = tube(LEG, 20, 24)
        faces = np.vstack([faces, own + len(vertices)])
        vertices = np.vstack([vertices, leg + [0.088 * side, 0, 0]])
    return vertices, faces


def ease(time: float, start: float, end: float) -> float:
    return float(0.5 - 0.5 * np.cos(np.pi * np.clip((time - start) / (end - start), 0, 1)))


def dance(vertices: Any, time: float) -> Any:
    """She stands, swings her hips over still feet, turns round, and stands again."""
    x, y, z = vertices.T
    swing = (ease(time, 0.5, 0.9) - ease(time, 1.8, 2.2)) * np.sin(2 * np.pi * (time - 0.5))
    x = x + 0.09 * swing * np.sin(0.5 * np.pi * y / HIPS) ** 2
    turn = 2 * np.pi * ease(time, 2.0, 3.5) + 0.3 * swing * y / HIPS
    return np.c_[x * np.cos(turn) + z * np.sin(turn), y, z * np.cos(turn) - x * np.sin(turn)]


def obj(vertices: Any, faces: Any, uvs: Any = None) -> str:
    """Texture coordinates are listed backwards, so that their numbers are not the vertices'."""
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in vertices]
    lines += [] if uvs is None else [f"vt {u:.6f} {v:.6f}" for u, v in uvs[::-1]]
    for face in faces:
        corners = (f"{own + 1}" + ("" if uvs is None else f"/{len(uvs) - own}") for own in face)
        lines.append("f " + " ".join(corners))
    return "\n".join(lines) + "\n"


def write(folder: Path) -> Path:
    """Returns the scene file."""
    folder.mkdir(parents=True, exist_ok=True)
    vertices, faces = body()
    (folder / "body.obj").write_text(obj(vertices, faces))
    frames = np.array([dance(vertices, frame / FPS) for frame in range(FPS * DURATION + 1)], "<f4")
    header = np.array([1, len(vertices), 0, 0, len(frames)], "<i4")
    header.view("<f4")[3] = 1
    (folder / "dance.pc2").write_bytes(b"POINTCACHE2\0" + header.tobytes() + frames.tobytes())

    vertices, faces = tube(SKIRT, AROUND, DOWN)
    ring, place = np.divmod(np.arange(len(vertices)), AROUND + 1)
    uvs = np.c_[place / AROUND, ring / (DOWN - 1)]
    (folder / "skirt.obj").write_text(obj(vertices, faces, uvs))
    (folder / "scene.toml").write_text(SCENE)
    return folder / "scene.toml"


def picture(scene: Path, program: str) -> None:
    """The middles of four frames, side by side."""
    from PIL import Image

    out, (width, height) = scene.with_name("out"), (400, 500)
    options = ["--out", str(out), "--overwrite", "--frames", "png", "--every", "0.25"]
    subprocess.run([program, "run", str(scene), *options], check=True)
    strip = Image.new("RGB", (4 * width, height))
    for place, frame in enumerate([2, 5, 11, 13]):
        still = Image.open(out / "frames" / f"frame_{frame:06}.png")
        left, top = (still.width - width) // 2, (still.height - height) // 2
        strip.paste(still.crop((left, top, left + width, top + height)), (place * width, 0))
    strip.save(scene.with_name("skirt.png"), optimize=True)


if __name__ == "__main__":
    written = write(Path(sys.argv[1]))
    for path in sys.argv[2:]:
        picture(written, path)
