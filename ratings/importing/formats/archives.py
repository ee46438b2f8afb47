import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ratings.errors import InputError

Files = dict[str, Path | zipfile.Path]
# RuntimeError is for a password, or a version or compression method that zipfile lacks.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class UploadedPath:
    """Stands in for the path of a file that came through the browser and is on no disk."""

    name: str
    opener: Callable[[], IO[bytes]]

    def __str__(self) -> str:
        return self.name

    def open(self, mode: str) -> IO[bytes]:
        return self.opener()


def list_files(path: Path | UploadedPath) -> Files:
    """Return a folder's or zip's files by name, less any .gz. A lone subfolder counts too."""
    if isinstance(path, Path) and not path.exists():
        raise InputError(f"{path} does not exist.")
    if isinstance(path, Path) and path.is_dir():
        return _list_folder(path)
    try:
        archive = zipfile.ZipFile(path if isinstance(path, Path) else path.opener())
    except ZIP_DAMAGE:
        raise InputError(f"{path} is neither a folder nor a complete zip file.") from None
    archive.filename = str(path)  # for messages about the files in it
    return _list_folder(zipfile.Path(archive))


def _list_folder(folder: Path | zipfile.Path, depth: int = 2) -> Files:
    top: list[Path | zipfile.Path] = list(folder.iterdir())
    folders = [entry for entry in top if entry.is_dir() and not entry.name.startswith(("_", "."))]
    # Windows unpacks ml-1m.zip to ml-1m/ml-1m, and people zip that up again.
    below = _list_folder(folders[0], depth - 1) if depth and len(folders) == 1 else {}
    return below | {entry.name.lower().removesuffix(".gz"): entry for entry in top}
