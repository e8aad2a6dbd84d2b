"""Opens the VTK pieces of a run on several ranks as one, and compares them with a plain run's.

Usage: open_pieces.py SHARED_OUT PLAIN_OUT
"""

import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader


def grids(out: Path, name: str) -> list[Any]:
    """The block of this name in each frame."""
    found = []
    for entry in ElementTree.parse(out / "frames" / "frames.pvd").iter("DataSet"):
        if entry.attrib["name"] == name:
            reader = vtkXMLGenericDataObjectReader()
            reader.SetFileName(str(out / "frames" / entry.attrib["file"]))
            reader.Update()
            found.append(reader.GetOutput())
    return found


def bodies(grid: Any) -> Any:
    """A row for each body, by id."""
    if not grid.GetNumberOfPoints():
        return np.empty(0)
    ids, velocities = (grid.GetPointData().GetArray(name) for name in ("id", "velocity"))
    columns = map(vtk_to_numpy, [ids, grid.GetPoints().GetData(), velocities])
    return np.column_stack(list(columns))[np.argsort(vtk_to_numpy(ids))]


def forces(grid: Any) -> Any:
    if not grid.GetNumberOfCells():
        return np.empty(0)
    return np.sort(vtk_to_numpy(grid.GetCellData().GetArray("normal_force")))


def main(shared: Path, plain: Path) -> None:
    for name, read, tolerance in [("bodies", bodies, 0.0), ("contacts", forces, 1e-7)]:
        frames = list(zip(grids(shared, name), grids(plain, name), strict=True))
        assert len(read(frames[-1][1])) > 0
        for pieces, whole in frames:
            assert_allclose(read(pieces), read(whole), rtol=tolerance, strict=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
