"""Opens the exports of bodies of every shape, and compares each body's surface with its formula.

Usage: open_shapes.py PHYS_SIM [blender]. Blender's `bpy` brings its own USD, so it runs alone.
"""

import json
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from open_exports import SINGLE_PRECISION, XYZ, Run, turned

SCENE = Path(__file__).resolve().parent.parent / "files" / "shapes.toml"
TABLES = tomllib.loads(SCENE.read_text())
INSTANCED = ["cylinder", "hull", "parts", "solid"]
DIRECTIONS = np.random.default_rng(1).normal(size=(50, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)

# What 16 sides cut off the largest circle, in metres.
FACETS = 0.006


def reach(keys: Any, directions: Any) -> Any:
    """How far the shape of a scene's table reaches along each direction."""
    if "parts" in keys:
        shifts = [directions @ part.get("position", [0, 0, 0]) for part in keys["parts"]]
        return np.max([reach(part, directions) for part in keys["parts"]] + np.array(shifts), 0)
    if "box" in keys:
        return np.abs(directions) @ keys["box"] / 2
    if rod := keys.get("cylinder", keys.get("capsule")):
        across = np.linalg.norm(directions[:, [0, 2]], axis=1) if "cylinder" in keys else 1
        return rod["radius"] * across + rod["length"] / 2 * np.abs(directions[:, 1])
    return np.max(np.array(keys.get("hull") or keys["solid"]["vertices"]) @ directions.T, 0)


def check_surface(vertices: Any, body: Any, slack: float = 2 * SINGLE_PRECISION) -> None:
    """`vertices` are in the world's frame, and `body` is a row of a table."""
    keys = {**TABLES["body"], **TABLES["lattice"], **TABLES["emitter"]}[body["name"]]
    inverse = [[-body.qx, -body.qy, -body.qz, body.qw]]
    local = turned(inverse, np.asarray(vertices) - body[XYZ].to_numpy(float))
    slack = FACETS if body["shape"] in ["cylinder", "capsule", "parts"] else slack
    assert_allclose(np.max(local @ DIRECTIONS.T, 0), reach(keys, DIRECTIONS), atol=slack)


def rows(run: Run, frame: int, shapes: list[str]) -> list[Any]:
    table = run.table(frame)
    return [row for _, row in table[table["shape"].isin(shapes)].iterrows()]


def check_vtk(run: Run) -> None:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

    index = ElementTree.parse(run.frames / "frames.pvd")
    entries = index.findall(".//DataSet[@name='body surfaces']")
    assert len(entries) == len(run.times)
    for frame, entry in enumerate(entries):
        reader = vtkXMLUnstructuredGridReader()
        reader.SetFileName(str(run.frames / entry.attrib["file"]))
        reader.Update()
        grid = reader.GetOutput()
        points = vtk_to_numpy(grid.GetPoints().GetData())
        ids = vtk_to_numpy(grid.GetPointData().GetArray("id"))
        faces = vtk_to_numpy(grid.GetCells().GetConnectivityArray()).reshape(-1, 3)
        bodies = rows(run, frame, ["box", "capsule", *INSTANCED])
        assert_array_equal(np.unique(ids), [body.id for body in bodies])
        for body in bodies:
            check_surface(points[ids == body.id], body)
            if body["shape"] in ["box", "hull", "solid"]:
                volume = np.linalg.det(points[faces[ids[faces[:, 0]] == body.id]]).sum() / 6
                assert_allclose(1000 * volume, body.mass)


def check_usd(run: Run) -> None:
    from pxr import Usd, UsdGeom

    stage = Usd.Stage.Open(str(run.frames / "scene.usda"))
    instancer = UsdGeom.PointInstancer(stage.GetPrimAtPath("/scene/bodies/shapes"))
    paths = instancer.GetPrototypesRel().GetTargets()
    prototypes = [UsdGeom.Mesh(stage.GetPrimAtPath(path)).GetPointsAttr().Get() for path in paths]
    assert len(prototypes) == 6
    for frame in range(len(run.times)):
        bodies = rows(run, frame, INSTANCED)
        assert list(instancer.GetIdsAttr().Get(frame)) == [body.id for body in bodies]
        poses = np.array(instancer.ComputeInstanceTransformsAtTime(frame, frame))
        indices = instancer.GetProtoIndicesAttr().Get(frame)
        for body, pose, index in zip(bodies, poses, indices, strict=True):
            check_surface(np.array(prototypes[index]) @ pose[:3, :3] + pose[3, :3], body)


def check_ovito(run: Run) -> None:
    from ovito.io import import_file

    frame = len(run.times) - 1
    particles = import_file(str(run.frames / "bodies.dump")).compute(frame).particles
    for body in rows(run, frame, INSTANCED):
        orientation = particles["Orientation"][body.name]
        if body["shape"] == "cylinder":
            radius, _, length = particles["Aspherical Shape"][body.name]
            angles = np.linspace(0, 2 * np.pi, 64)
            ring = np.c_[np.cos(angles), np.sin(angles), 0 * angles] * radius
            vertices = np.r_[ring + [0, 0, length / 2], ring - [0, 0, length / 2]]
        else:
            mesh = import_file(str(run.frames / f"shape.{body['name']}.obj")).compute()
            vertices = mesh.triangle_meshes["mesh"].get_vertices() * particles["Radius"][body.name]
        check_surface(turned([orientation], vertices) + particles["Position"][body.name], body)


def check_blender(run: Run) -> None:
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.usd_import(filepath=str(run.frames / "scene.usda"))
    for frame in range(len(run.times)):
        bpy.context.scene.frame_set(frame)
        surfaces = [
            np.array([own.matrix_world @ vertex.co for vertex in own.object.data.vertices])
            for own in bpy.context.evaluated_depsgraph_get().object_instances
            if own.is_instance and own.object.type == "MESH"
        ]
        for body, vertices in zip(rows(run, frame, INSTANCED), surfaces, strict=True):
            # Blender turns the stage so that z is up, and may read the rotations in half precision.
            check_surface(vertices[:, [0, 2, 1]] * [1, 1, -1], body, slack=1e-3)


def check_schema(run: Run) -> None:
    from jsonschema import validate

    validate(TABLES, json.loads(run.ask("schema")))


def main(program: str, *, in_blender: bool) -> None:
    checks = [check_blender] if in_blender else [check_vtk, check_usd, check_ovito, check_schema]
    with tempfile.TemporaryDirectory() as folder:
        run, saved = Run(program, Path(folder) / "out"), str(Path(folder) / "saved")
        options = ["--out", str(run.out), "--checkpoint", saved, "--every", "0.1"]
        run.ask("run", str(SCENE), *options, "--frames", "csv,vtk,dump,usd", "--steps", "15")
        run.ask("resume", saved, *options)
        for check in checks:
            check(run)
            print(f"{check.__name__} agrees on every shape")


if __name__ == "__main__":
    main(sys.argv[1], in_blender=sys.argv[2:] == ["blender"])
