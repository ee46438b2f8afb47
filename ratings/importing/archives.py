import zipfile
from pathlib import Path

from ratings.errors import InputError

Files = dict[str, Path | zipfile.Path]


def list_files(path: Path) -> Files:
    """The files at the top and in lone folders below it, by name without any .gz."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        root = path if path.is_dir() else zipfile.Path(path)
    except zipfile.BadZipFile:
        raise InputError(f"{path} is neither a folder nor a complete zip file.") from None
    return _list_folder(root)


def _list_folder(folder: Path | zipfile.Path, depth: int = 2) -> Files:
    top: list[Path | zipfile.Path] = list(folder.iterdir())
    folders = [entry for entry in top if entry.is_dir() and not entry.name.startswith(("_", "."))]
    # Windows unpacks ml-1m.zip to ml-1m/ml-1m, and people zip that up again.
    below = _list_folder(folders[0], depth - 1) if depth and len(folders) == 1 else {}
    return below | {entry.name.lower().removesuffix(".gz"): entry for entry in top}
