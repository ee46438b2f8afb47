"""The layouts in which GroupLens publishes MovieLens, as a folder or a zip."""

import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from ratings.errors import InputError
from ratings.importing.formats.archives import list_files
from ratings.importing.formats.sheets import Cells
from ratings.importing.formats.sources import Source
from ratings.importing.planning.layouts import Kind
from ratings.importing.planning.plans import Plan, make_plan
from ratings.importing.rows.items import ItemParser, ItemRowParser
from ratings.models import Scale
from ratings.writing.catalogue import ItemRecord, check_item, check_value

_NAMES = re.compile(r"u\.(data|item)|(ratings|movies|links)\.(dat|csv)")
_GENRES_100K = (  # noqa: SIM905
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
).split()


@dataclass
class Dataset:
    items: Plan
    parse_item: ItemParser | None  # if its plan does not say it all
    ratings: Plan
    scale: Scale


def open_dataset(download: Source, scale: Scale | None) -> Dataset:
    path = download.path
    assert not isinstance(path, zipfile.Path)
    files, others = list_files(path), replace(download, columns={})
    if {"u.data", "u.item"} <= files.keys():
        films = replace(others, path=files["u.item"], encoding=download.encoding or "latin-1")
        items = make_plan(replace(films, meanings={0: "item", 1: "title"}), Kind.ITEMS)
        items.table.top = [""] * (5 + len(_GENRES_100K))
        ratings = make_plan(replace(download, path=files["u.data"]), Kind.RATINGS)
        return Dataset(items, _parse_100k_item, ratings, scale or Scale())
    for suffix, usual in (("dat", "1:5"), ("csv", "0.5:5")):
        if {f"ratings.{suffix}", f"movies.{suffix}"} <= files.keys():
            items = make_plan(replace(others, path=files[f"movies.{suffix}"]), Kind.ITEMS)
            ratings = make_plan(replace(download, path=files[f"ratings.{suffix}"]), Kind.RATINGS)
            links = files.get("links.csv")
            parse = _add_links(ItemRowParser(items), replace(others, path=links)) if links else None
            return Dataset(
                items, parse, ratings, scale or Scale.parse(ratings.layout.scale or usual)
            )
    raise InputError(
        f"{path} is not a MovieLens download: it holds neither u.data and u.item, "
        "ratings.dat and movies.dat, nor ratings.csv and movies.csv."
    )


def list_data_files(folder: Path) -> list[Path]:
    """Return the files in a folder that `open_dataset` might read."""
    return [Path(str(file)) for name, file in list_files(folder).items() if _NAMES.fullmatch(name)]


def _parse_100k_item(cells: Cells) -> ItemRecord:
    genres = [name for name, flag in zip(_GENRES_100K[1:], cells[6:], strict=False) if flag == "1"]
    return check_item({"external_id": cells[0], "title": cells[1].strip(), "categories": genres})


def _add_links(parse: ItemParser, source: Source) -> ItemParser:
    links = make_plan(replace(source, columns={"item": "movieId", "aliases": "imdbId"}), Kind.ITEMS)
    item, imdb = links.make_reader("item"), links.make_reader("aliases")
    numbers = {item(row): imdb(row).strip().removeprefix("tt") for _, row in links.table}

    def parse_with_alias(cells: Cells) -> ItemRecord | None:
        record = parse(cells)
        if record and (number := numbers.get(record["external_id"])):
            record["more_aliases"] = check_value("aliases", [f"imdb:tt{number:0>7}"])
        return record

    return parse_with_alias
