"""The three layouts in which GroupLens publishes MovieLens, as a folder or a zip."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ratings.catalogue import ItemRecord, check_item
from ratings.errors import InputError
from ratings.importing.rows import ITEMS, RATINGS, item_parser
from ratings.importing.tables import Layout, Source, Table, open_table
from ratings.models import Scale

Files = dict[str, Path | zipfile.Path]

_LINKS = Layout({"item": "movieid", "imdb": "imdbid"}, required=["item", "imdb"])
_GENRES_100K = [
    "unknown",
    "Action",
    "Adventure",
    "Animation",
    "Children's",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Film-Noir",
    "Horror",
    "Musical",
    "Mystery",
    "Romance",
    "Sci-Fi",
    "Thriller",
    "War",
    "Western",
]


@dataclass
class Dataset:
    items: Table
    parse_item: Callable[[list[str]], ItemRecord]
    ratings: Table
    scale: Scale


def open_dataset(path: Path) -> Dataset:
    files = _list_files(path)
    if {"u.data", "u.item"} <= files.keys():
        items = Table(Source(files["u.item"], "latin-1"), "|", {}, 5 + len(_GENRES_100K))
        ratings = open_table(Source(files["u.data"]), RATINGS)
        return Dataset(items, _parse_100k_item, ratings, Scale())
    for suffix in ("dat", "csv"):
        if {f"ratings.{suffix}", f"movies.{suffix}"} <= files.keys():
            items = open_table(Source(files[f"movies.{suffix}"]), ITEMS)
            ratings = open_table(Source(files[f"ratings.{suffix}"]), RATINGS)
            scale = Scale() if suffix == "dat" else Scale(minimum=0.5, step=0.5)
            return Dataset(items, _with_links(item_parser(items), files), ratings, scale)
    raise InputError(
        f"{path} is not a MovieLens download: it holds neither u.data and u.item, "
        "ratings.dat and movies.dat, nor ratings.csv and movies.csv."
    )


def _list_files(path: Path) -> Files:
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


def _parse_100k_item(cells: list[str]) -> ItemRecord:
    genres = [name for name, flag in zip(_GENRES_100K[1:], cells[6:], strict=False) if flag == "1"]
    return check_item({"external_id": cells[0], "title": cells[1].strip(), "categories": genres})


def _with_links(
    parse: Callable[[list[str]], ItemRecord], files: Files
) -> Callable[[list[str]], ItemRecord]:
    if "links.csv" not in files:
        return parse
    links = open_table(Source(files["links.csv"]), _LINKS)
    item, imdb = links.positions["item"], links.positions["imdb"]
    numbers = {row[item]: row[imdb].strip().removeprefix("tt") for _, row in links}
    aliases = {id_: [f"imdb:tt{number:0>7}"] for id_, number in numbers.items() if number}

    def parse_with_alias(cells: list[str]) -> ItemRecord:
        record = parse(cells)
        if record["external_id"] in aliases:
            record["aliases"] = aliases[record["external_id"]]
        return check_item(record)

    return parse_with_alias
