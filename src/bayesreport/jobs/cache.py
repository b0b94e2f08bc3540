"""Fits kept by the hash of what made them, as netCDF files that ArviZ can open."""

import io
import json
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from bayesreport.files import replacing
from bayesreport.fits.fit import Settings, Software
from bayesreport.jobs.job import Sampled

FORMAT = 1
FOLDER = ".bayesreport-cache"


def _checksum(sampled: Sampled) -> str:
    return str([zlib.crc32(np.ascontiguousarray(a, "<f8").data) for a in sampled.arrays.values()])


class Cache:
    """An entry is whole or absent. One that is damaged counts as absent, and is made again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.trouble: str | None = None

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.nc"

    def __contains__(self, key: str) -> bool:
        return self._path(key).is_file()

    def load(self, key: str) -> Sampled | None:
        """A fit, if it is there and intact."""
        if key not in self:
            return None
        import h5netcdf

        try:
            with h5netcdf.File(self._path(key), "r") as file:
                record = json.loads(file.attrs["bayesreport"])
                arrays = {name: file[place][...] for name, place in record["variables"].items()}
            values = {
                k: tuple(v) if isinstance(v, list) else v for k, v in record["settings"].items()
            }
            values["software"] = tuple(Software(**each) for each in values["software"])
            sampled = Sampled(arrays, Settings(**values))  # type: ignore[arg-type]
            return (
                sampled
                if (record["format"], record["checksum"]) == (FORMAT, _checksum(sampled))
                else None
            )
        except (OSError, KeyError, ValueError, TypeError, RuntimeError):
            return None

    def store(self, key: str, sampled: Sampled) -> None:
        """Keep a fit. A cache that cannot be written costs time, and never the report."""
        import h5netcdf

        buffer, places = io.BytesIO(), {}
        with h5netcdf.File(buffer, "w") as file:
            groups = {name: file.create_group(name) for name in ("posterior", "sample_stats")}
            for name, array in sampled.arrays.items():
                group, safe = (
                    "sample_stats" if name.endswith("__") else "posterior",
                    name.replace("/", "∕"),
                )
                dims = ("chain", "draw", *(f"{safe}_dim_{axis}" for axis in range(array.ndim - 2)))
                for dim, size in zip(dims, array.shape, strict=True):
                    if dim not in groups[group].dimensions:
                        groups[group].dimensions[dim] = size
                groups[group].create_variable(safe, dims, float, data=array)
                places[name] = f"{group}/{safe}"
            record = {"format": FORMAT, "variables": places, "checksum": _checksum(sampled)}
            file.attrs["bayesreport"] = json.dumps(record | {"settings": asdict(sampled.settings)})
        self.write(self._path(key).name, buffer.getbuffer())

    def write(self, name: str, content: bytes | memoryview) -> None:
        """Keep any file."""
        try:
            with replacing(self.folder / name) as scratch:
                scratch.write_bytes(content)
            with suppress(FileExistsError), (self.folder / ".gitignore").open("x") as ignore:
                ignore.write("*\n")
        except OSError as error:
            self.trouble = f"Results could not be cached in {self.folder}: {error.strerror}."
