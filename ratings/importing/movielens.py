"""The three layouts in which GroupLens publishes MovieLens, as a folder or a zip."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ratings.errors import InputError
from ratings.importing.formats.archives import list_files
from ratings.importing.formats.delimited import Layout, Source, Table, open_table
from ratings.importing.rows import ITEMS, RATINGS, item_parser
from ratings.models import Scale
from ratings.writing.catalogue import ItemRecord, check_item

_NAMES = re.compile(r"u\.(data|item)|(ratings|movies|links)\.(dat|csv)")
_LINKS = Layout({"item": "movieid", "imdb": "imdbid"}, required=["item", "imdb"])
_GENRES_100K = (  # noqa: SIM905
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
).split()


@dataclass
class Dataset:
    items: Table
    parse_item: Callable[[list[str]], ItemRecord]
    ratings: Table
    scale: Scale


def open_dataset(download: Source, scale: Scale | None) -> Dataset:
    path = download.path
    assert not isinstance(path, zipfile.Path)
    files = list_files(path)
    if {"u.data", "u.item"} <= files.keys():
        source = replace(download, path=files["u.item"], encoding=download.encoding or "latin-1")
        items = Table(source, "|", {}, 5 + len(_GENRES_100K))
        ratings = open_table(replace(download, path=files["u.data"]), RATINGS)
        return Dataset(items, _parse_100k_item, ratings, scale or Scale())
    for suffix, usual in (("dat", Scale()), ("csv", Scale(minimum=0.5, step=0.5))):
        if {f"ratings.{suffix}", f"movies.{suffix}"} <= files.keys():
            others = replace(download, columns={})
            items = open_table(replace(others, path=files[f"movies.{suffix}"]), ITEMS)
            ratings = open_table(replace(download, path=files[f"ratings.{suffix}"]), RATINGS)
            parse = item_parser(items)
            if "links.csv" in files:
                parse = _with_links(parse, replace(others, path=files["links.csv"]))
            return Dataset(items, parse, ratings, scale or usual)
    raise InputError(
        f"{path} is not a MovieLens download: it holds neither u.data and u.item, "
        "ratings.dat and movies.dat, nor ratings.csv and movies.csv."
    )


def list_data_files(folder: Path) -> list[Path]:
    """Return the files in a folder that `open_dataset` might read."""
    return [Path(str(file)) for name, file in list_files(folder).items() if _NAMES.fullmatch(name)]


def _parse_100k_item(cells: list[str]) -> ItemRecord:
    genres = [name for name, flag in zip(_GENRES_100K[1:], cells[6:], strict=False) if flag == "1"]
    return check_item({"external_id": cells[0], "title": cells[1].strip(), "categories": genres})


def _with_links(
    parse: Callable[[list[str]], ItemRecord], source: Source
) -> Callable[[list[str]], ItemRecord]:
    links = open_table(source, _LINKS)
    item, imdb = links.positions["item"], links.positions["imdb"]
    numbers = {row[item]: row[imdb].strip().removeprefix("tt") for _, row in links}
    aliases = {id_: [f"imdb:tt{number:0>7}"] for id_, number in numbers.items() if number}

    def parse_with_alias(cells: list[str]) -> ItemRecord:
        record = parse(cells)
        if record["external_id"] in aliases:
            record["aliases"] = aliases[record["external_id"]]
        return check_item(record)

    return parse_with_alias
