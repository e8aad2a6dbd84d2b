"""Opens every export with the program that it is meant for, and compares it with the CSV frames.

Usage: open_exports.py PHYS_SIM [blender]. Blender's `bpy` brings its own USD, so it runs alone.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import skirt
from numpy.testing import assert_allclose, assert_array_equal

SCENE = Path(__file__).resolve().parent.parent / "files" / "busy.toml"
WALLS = 3
SINGLE_PRECISION = 1e-6
XYZ = ["x", "y", "z"]
VELOCITY = ["vx", "vy", "vz"]


@dataclass
class Run:
    """A finished run with frames in every format."""

    program: str
    out: Path

    def ask(self, *arguments: str) -> str:
        """What the program prints."""
        return subprocess.check_output([self.program, *arguments], text=True)

    @property
    def frames(self) -> Path:
        return self.out / "frames"

    @property
    def summary(self) -> Any:
        return json.loads((self.out / "summary.json").read_text())

    @property
    def times(self) -> list[float]:
        return list(pd.read_csv(self.out / "stats.csv").time)

    def table(self, frame: int, deformable: str = "") -> Any:
        """The bodies in a frame, or the points of a deformable."""
        name = ".".join(filter(None, [f"frame_{frame:06}", deformable, "csv"]))
        return pd.read_csv(self.frames / name)


def check_pandas(run: Run) -> None:
    last = run.table(len(run.times) - 1)
    assert last.equals(pd.read_csv(run.out / "final.csv"))
    assert len(last) == run.summary["bodies"]


def check_vtk(run: Run) -> None:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

    seen = set()
    for entry in ElementTree.parse(run.frames / "frames.pvd").iter("DataSet"):
        frame, name = run.times.index(float(entry.attrib["timestep"])), entry.attrib["name"]
        reader = vtkXMLUnstructuredGridReader()
        reader.SetFileName(str(run.frames / entry.attrib["file"]))
        reader.Update()
        grid = reader.GetOutput()
        seen.update([name] if grid.GetNumberOfCells() else [])
        if name == "bodies" or name in run.summary["deformables"]:
            table, data = run.table(frame, "" if name == "bodies" else name), grid.GetPointData()
            assert_array_equal(vtk_to_numpy(grid.GetPoints().GetData()), table[XYZ])
            assert_array_equal(vtk_to_numpy(data.GetArray("velocity")), table[VELOCITY])
            if name == "bodies":
                assert_array_equal(vtk_to_numpy(data.GetArray("radius")), table.radius)
        elif name == "contacts" and grid.GetNumberOfCells():
            assert vtk_to_numpy(grid.GetCellData().GetArray("normal_force")).min() >= 0
    assert seen == {"bodies", "contacts", "tank", "ramp", "paddle", *run.summary["deformables"]}


def check_ovito(run: Run) -> None:
    from ovito.io import import_file

    pipeline = import_file(str(run.frames / "bodies.dump"))
    assert pipeline.num_frames == len(run.times)
    for frame in range(pipeline.num_frames):
        particles, table = pipeline.compute(frame).particles, run.table(frame)
        assert_array_equal(particles["Particle Identifier"], table.id)
        for name, columns in {
            "Position": XYZ,
            "Velocity": VELOCITY,
            "Radius": "radius",
        }.items():
            assert_allclose(particles[name], table[columns], atol=SINGLE_PRECISION)
        check_ovito_shapes(particles, table)


def turned(orientations: Any, vector: Any) -> Any:
    """`vector`, turned by each quaternion."""
    axes, w = np.asarray(orientations)[:, :3], np.asarray(orientations)[:, 3:]
    return vector + 2 * np.cross(axes, np.cross(axes, vector) + w * vector)


def check_ovito_shapes(particles: Any, table: Any) -> None:
    """An ellipsoid or a box has half sizes. A spherocylinder lies along z: radius, any, length."""
    is_capsule = (table["shape"] == "capsule").to_numpy()
    assert set(table["shape"]) == {"sphere", "box", "capsule"}
    sizes = table[["size_x", "size_y", "size_z"]].to_numpy()
    expected = sizes / 2
    expected[is_capsule] = np.c_[table.radius, table.radius, sizes[:, 1] - sizes[:, 0]][is_capsule]
    assert_allclose(particles["Aspherical Shape"], expected, atol=SINGLE_PRECISION)

    drawn, own = np.asarray(particles["Orientation"]), table[["qx", "qy", "qz", "qw"]].to_numpy()
    assert_allclose(drawn[~is_capsule], own[~is_capsule], atol=SINGLE_PRECISION)
    axes = turned(drawn[is_capsule], [0, 0, 1]), turned(own[is_capsule], [0, 1, 0])
    assert_allclose(*axes, atol=SINGLE_PRECISION)


def usd_points(run: Run, frame: int) -> dict[str, Any]:
    """By the name of each prim."""
    bodies = run.table(frame)
    points = {"spheres": bodies[bodies["shape"] == "sphere"][XYZ]}
    for name in run.summary["deformables"]:
        prim = ("_" if name[0].isdigit() else "") + name.replace("-", "_")
        points[prim] = run.table(frame, name)[XYZ]
    return points


def check_usd(run: Run) -> None:
    from pxr import Usd, UsdGeom

    stage = Usd.Stage.Open(str(run.frames / "scene.usda"))
    prims = {prim.GetName(): prim for prim in stage.Traverse()}
    assert stage.GetEndTimeCode() == len(run.times) - 1
    assert prims["locks"].IsA(UsdGeom.BasisCurves)
    assert prims["sheet"].IsA(UsdGeom.Mesh)
    for frame in range(len(run.times)):
        for name, expected in usd_points(run, frame).items():
            found = prims[name].GetAttribute("points").Get(frame)
            assert_allclose(found, expected, atol=SINGLE_PRECISION)
    paddle = UsdGeom.Xformable(prims["paddle"]).ComputeLocalToWorldTransform(stage.GetEndTimeCode())
    assert_allclose(paddle.ExtractTranslation(), [1.5, 0.2, 1])
    ramp = UsdGeom.Imageable(prims["ramp"])
    assert [ramp.ComputeVisibility(frame) for frame in (7, 8)] == ["inherited", "invisible"]
    poses = [UsdGeom.Xformable(ramp).ComputeLocalToWorldTransform(frame) for frame in (7, 8)]
    assert_allclose([pose.GetDeterminant() for pose in poses], [1, 0])


def check_pc2(run: Run) -> None:
    def samples(stem: str) -> Any:
        words = np.fromfile(run.frames / f"{stem}.pc2", "<i4")
        assert words[7] == len(run.times)
        return words[8:].view("<f4").reshape(words[7], words[4], 3)

    for name in run.summary["deformables"]:
        for frame, points in enumerate(samples(f"points.{name}")):
            assert_allclose(points, run.table(frame, name)[XYZ], atol=SINGLE_PRECISION)
    assert run.summary["removed"] > 0
    for frame, points in enumerate(samples("bodies")):
        table = run.table(frame)
        assert_allclose(points[table.id - WALLS], table[XYZ], atol=SINGLE_PRECISION)


def check_empty_start(run: Run) -> None:
    """A periodic scene, whose first frame has no bodies yet."""
    from ovito.io import import_file
    from pxr import Usd
    from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

    drum = Run(run.program, run.out.with_name("drum"))
    options = ["--out", str(drum.out), "--frames", "vtk,dump,usd", "--steps", "1"]
    drum.ask("run", "rotating-drum", "--set", "emitter.charge.count=50", *options)
    pipeline = import_file(str(drum.frames / "bodies.dump"))
    stage = Usd.Stage.Open(str(drum.frames / "scene.usda"))
    for frame, count in enumerate([0, 50]):
        reader = vtkXMLUnstructuredGridReader()
        reader.SetFileName(str(drum.frames / f"frame_{frame:06}.vtu"))
        reader.Update()
        assert (reader.GetErrorCode(), reader.GetOutput().GetNumberOfPoints()) == (0, count)
        assert pipeline.compute(frame).particles.count == count
        assert pipeline.compute(frame).cell.pbc == (False, False, True)
        points = stage.GetPrimAtPath("/scene/bodies/spheres").GetAttribute("points")
        assert len(points.Get(frame)) == count


def check_blender(run: Run) -> None:
    import bpy

    def points(thing: Any) -> Any:
        data = thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return [tuple(point.vector) for point in data.attributes["position"].data]

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.ply_import(filepath=str(run.frames / "points.sheet.ply"))
    cached = bpy.context.active_object
    cache = cached.modifiers.new("cache", "MESH_CACHE")
    cache.cache_format, cache.filepath = "PC2", str(run.frames / "points.sheet.pc2")
    bpy.ops.wm.usd_import(filepath=str(run.frames / "scene.usda"))
    for frame in range(len(run.times)):
        bpy.context.scene.frame_set(frame)
        assert_allclose(points(cached), run.table(frame, "sheet")[XYZ], atol=SINGLE_PRECISION)
        for name, expected in usd_points(run, frame).items():
            assert_allclose(points(bpy.data.objects[name]), expected, atol=SINGLE_PRECISION)
        ramp = bpy.data.objects["ramp"].evaluated_get(bpy.context.evaluated_depsgraph_get())
        assert_allclose(ramp.matrix_world.determinant(), int(frame < 8), atol=SINGLE_PRECISION)


def check_garment(run: Run) -> None:
    """The cache of cloth from a file plays on that file, which has a seam and texture coordinates."""
    import bpy

    scene = skirt.write(run.out.with_name("skirt"))
    dance = Run(run.program, scene.with_name("out"))
    options = ["--out", str(dance.out), "--frames", "csv,pc2", "--every", "0.25", "--steps", "75"]
    dance.ask("run", str(scene), *options)

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.obj_import(filepath=str(scene.with_name("skirt.obj")))
    worn = bpy.context.selected_objects[0]
    rest = np.array([vertex.co for vertex in worn.data.vertices])
    assert len(np.unique(rest, axis=0)) == len(rest) - skirt.DOWN
    assert_allclose(rest, dance.table(0, "skirt")[XYZ], atol=SINGLE_PRECISION)
    cache = worn.modifiers.new("cache", "MESH_CACHE")
    cache.cache_format, cache.filepath = "PC2", str(dance.frames / "points.skirt.pc2")
    for frame in range(len(dance.times)):
        bpy.context.scene.frame_set(frame)
        mesh = worn.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        points = np.array([vertex.co for vertex in mesh.vertices])
        assert_allclose(points, dance.table(frame, "skirt")[XYZ], atol=SINGLE_PRECISION)
        rings = points.reshape(skirt.DOWN, -1, 3)
        assert_array_equal(rings[:, 0], rings[:, -1])
        # Each corner keeps the texture coordinates of its vertex.
        ring, place = np.divmod([loop.vertex_index for loop in mesh.loops], skirt.AROUND + 1)
        uvs = np.c_[place / skirt.AROUND, ring / (skirt.DOWN - 1)]
        assert_allclose([own.uv for own in mesh.uv_layers[0].data], uvs, atol=SINGLE_PRECISION)
    assert np.abs(points - rest).max() > 0.1


def check_schema(run: Run) -> None:
    from jsonschema.validators import validator_for

    schema = json.loads(run.ask("schema"))
    validator_for(schema).check_schema(schema)
    validator = validator_for(schema)(schema)
    names = [line.split()[0] for line in run.ask("scenes").splitlines()]
    for text in [SCENE.read_text(), *(run.ask("scenes", name) for name in names)]:
        validator.validate(tomllib.loads(text))
    assert not validator.is_valid({"simulation": {"duration": 1, "gravty": [0, 0, 0]}})


def check_taplo(run: Run) -> None:
    """It reads TOML itself, and has no infinity."""
    schema, scene = run.out / "schema.json", run.out / "scene.toml"
    schema.write_text(run.ask("schema"))
    endless = """
        material.steel.young = inf
        plane.gate = { normal = [0, 1, 0], active = [0.5, inf] }
        emitter.feed = { min = [0, 0, 0], max = [1, 1, 1], sphere = 1, count = 1, rate = inf }
        rope.r = { from = [0, 0, 0], to = [1, 0, 0], segments = 2, mass = 1, stiffness = inf }
    """
    for duration, is_valid in [("1", True), ("inf", False)]:
        scene.write_text(f"simulation.duration = {duration}{endless}")
        taplo = ["taplo", "check", "--schema", schema.as_uri(), str(scene)]
        checked = subprocess.run(taplo, capture_output=True, text=True, check=False)
        assert (checked.returncode == 0) == is_valid, checked.stderr


def main(program: str, *, in_blender: bool) -> None:
    checks: dict[str, Callable[[Run], None]] = {
        "pandas": check_pandas,
        "vtkmodules": check_vtk,
        "ovito": check_ovito,
        "pxr": check_usd,
        "numpy": check_pc2,
        "each, on an empty frame,": check_empty_start,
        "jsonschema": check_schema,
        "taplo": check_taplo,
    }
    if in_blender:
        checks = {"bpy": check_blender, "bpy, on a garment's own file,": check_garment}
    with tempfile.TemporaryDirectory() as folder:
        run, saved = Run(program, Path(folder) / "out"), str(Path(folder) / "saved")
        options = ["--out", str(run.out), "--checkpoint", saved, "--every", "0.1", "--contacts"]
        run.ask("run", str(SCENE), *options, "--frames", "csv,vtk,dump,usd,pc2", "--steps", "20")
        run.ask("resume", saved, *options)
        for reader, check in checks.items():
            check(run)
            print(f"{reader} agrees")


if __name__ == "__main__":
    main(sys.argv[1], in_blender=sys.argv[2:] == ["blender"])
