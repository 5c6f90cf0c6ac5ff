"""A sweep's `out` folder. Its records/ subfolder holds all that the other files are built from."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..core.data import Faces, contact_sheet
from ..core.errors import InputError
from .files import atomic, write_bytes
from .records import Manifest, Result


@dataclass(frozen=True)
class Folder:
    path: Path

    def begin(self, manifest: Manifest, faces: dict[str, Faces]) -> None:
        """Record what is planned, and pictures of each dataset, by its key."""
        for key, loaded in faces.items():
            if not self.contact_sheet(key).exists():
                with atomic(self.contact_sheet(key)) as scratch:
                    contact_sheet(loaded).save(scratch)
        write_bytes(self.path / "config.yaml", manifest.config.encode())
        write_bytes(self._record("sweep"), msgspec.json.encode(manifest))

    def add(self, result: Result) -> None:
        write_bytes(self._record(result.cell.key), msgspec.json.encode(result))

    def read(self) -> tuple[Manifest, list[Result]]:
        """The plan, and the results of those of its cells that have ended."""
        if not self._record("sweep").exists():
            raise InputError(f"{self.path} holds no sweep; give the folder that a sweep printed")
        manifest = msgspec.json.decode(self._record("sweep").read_bytes(), type=Manifest)
        paths = (self._record(cell.key) for cell in manifest.cells)
        return manifest, [
            msgspec.json.decode(path.read_bytes(), type=Result) for path in paths if path.exists()
        ]

    def contact_sheet(self, dataset: str) -> Path:
        return self.path / "records" / f"{dataset}.png"

    def _record(self, name: str) -> Path:
        return self.path / "records" / f"{name}.json"
