"""Choose a file's reader by how the file starts, since its name often misleads."""

import re
import zipfile
from dataclasses import replace

from ratings.errors import InputError
from ratings.importing.formats.archives import ZIP_DAMAGE
from ratings.importing.formats.delimited import open_delimited
from ratings.importing.formats.objects import XmlFeed, open_json
from ratings.importing.formats.parquet import ParquetFile
from ratings.importing.formats.sheets import Sheet
from ratings.importing.formats.sources import Source
from ratings.importing.formats.workbooks import open_workbook

ZIP_SIGNATURE = b"PK\3\4"
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"
BINARY_SIGNATURES = (ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE, _PARQUET_SIGNATURE)
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_JSON = re.compile(r"""\s*(\[\s*[\[\]{]|\{\s*["'}])""")
_XML = re.compile(r"\s*<(\?xml|rss|feed)")
_HTML = re.compile(r"\s*<(!doctype html|html|table)", re.IGNORECASE)


def open_sheets(source: Source) -> list[Sheet]:
    """Return the ways in which the file can be read as rows."""
    signature = read_signature(source)
    if signature == ZIP_SIGNATURE:
        member = _find_only_file(source)
        if member is None:
            return open_workbook(source)
        source = replace(source, path=member)
        signature = read_signature(source)
    if signature in (ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE):
        return open_workbook(source)
    if signature == _PARQUET_SIGNATURE:
        return [ParquetFile(source)]
    start = _read_start(source)
    if _HTML.match(start):
        raise InputError(f"{source.name} is a web page. Download the file itself, or save as CSV.")
    if _XML.match(start):
        return [XmlFeed(source)]
    return open_json(source) if _JSON.match(start) else open_delimited(source)


def read_signature(source: Source) -> bytes:
    with source.open() as file:
        return file.read(4)


def _read_start(source: Source) -> str:
    start = next(filter(str.strip, source.read_text()), "")
    if not start:
        raise InputError(f"{source.name} is empty.")
    return start


def _find_only_file(source: Source) -> zipfile.Path | None:
    """Return the one file in a zip, or None if the zip is a workbook."""
    content = source.read_whole()
    try:
        archive = zipfile.ZipFile(content)
    except ZIP_DAMAGE:
        raise InputError(f"{source.name} is cut off or damaged: its end is not a zip's.") from None
    if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
        return None
    archive.filename = source.name  # for messages about the file in it
    # A Mac adds __MACOSX/._ratings.csv and .DS_Store.
    names = [name for name in archive.namelist() if not re.search(r"(^|/)(\.[^/]*)?$", name)]
    if len(names) != 1:
        raise InputError(
            f"{source.name} holds {len(names)} files ({', '.join(names[:5])}). "
            "Unzip it and import one of them or, if it is from MovieLens, use import_dataset."
        )
    return zipfile.Path(archive, names[0])
