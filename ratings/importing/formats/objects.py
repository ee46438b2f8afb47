"""Formats in which each row names its own fields: JSON, JSON lines and XML product feeds."""

import ast
import json
import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import ijson
from defusedxml import DefusedXmlException, ElementTree

from ratings.errors import InputError
from ratings.importing.formats.sheets import ABSENT, MAX_COLUMNS, Cells, Rows, Sheet, write_cell
from ratings.importing.formats.sources import Source

Objects = Iterator[tuple[int, Any]]

MAX_DEPTH = 100
_TELLING = ("id", "name", "rating", "stars", "score")  # an inner object's fields that are columns
_ID_KEY = re.compile(r"id|sku|isbn|(parent_)?asin|(item|product|movie|book)(_?id)?", re.IGNORECASE)
_NOT_JSON = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def open_json(source: Source) -> list[Sheet]:
    """JSON lines start with a whole object, and go on after it."""
    lines = (line for line in source.read_lines() if line.strip())
    try:
        first = next(lines)
        are_lines = isinstance(_parse_line(first), dict) and (next(lines, "") or first[1] == "'")
    except _NOT_JSON:  # or too long for a line
        are_lines = False
    return [JsonLines(source) if are_lines else JsonDocument(source)]


class _Objects(Sheet):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        names: dict[str, Any] = {}
        for _, fields in self._read_fields():  # any row may be the first to have a rating
            names.update(fields)
            if len(names) > MAX_COLUMNS:
                raise InputError(f"{source.name} has over {MAX_COLUMNS:,} different fields.")
        if not names:
            raise InputError(f"Nothing was stored: {source.name} has no rows.")
        self._names = list(names)
        self.keys = [_write_storably(name) for name in names]

    @abstractmethod
    def read_objects(self) -> Objects:
        """Yield each row's number and its value, which ought to be a dict."""

    def read(self, start: int, top: Cells) -> Rows:
        for number, fields in self._read_fields():
            yield number, [_write_storably(fields.get(name, ABSENT)) for name in self._names]

    def _read_fields(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, fields in self.read_objects():
            if not isinstance(fields, dict):
                raise InputError(f"{self.source.name}, {self.unit} {number} is not an object.")
            # {"user": {"id": 7}} has the column "user.id".
            for name in [name for name, value in fields.items() if isinstance(value, dict)]:
                if name != "attributes" and (keys := [k for k in _TELLING if k in fields[name]]):
                    inner = fields.pop(name)
                    fields |= {f"{name}.{key}": inner[key] for key in keys}
            yield number, fields


class JsonLines(_Objects):
    unit = "line"

    def read_objects(self) -> Objects:
        for number, line in enumerate(self.source.read_lines(), start=1):
            try:
                value = _parse_line(line) if line.strip() else {}
            except _NOT_JSON:
                cause = "" if line.endswith(("\n", "\r")) else ": the file seems to be cut off"
                raise InputError(f"{self.source.name}, line {number} is not JSON{cause}.") from None
            yield number, value


class JsonDocument(_Objects):
    """A list of objects, which may itself be inside an object; or objects that have ids."""

    def read_objects(self) -> Objects:
        try:
            yield from enumerate(ijson.items(self._parse(), self._find_list()), start=1)
        except ijson.JSONError as error:
            cause = str(error).splitlines()[0].rstrip(". ")
            raise InputError(
                f"{self.source.name} is cut off, or is not valid JSON ({cause})."
            ) from None

    def _parse(self) -> Iterator[tuple[str, str, Any]]:
        text = ijson.from_iter(piece.encode() for piece in self.source.read_text())
        depth = 0
        for event in ijson.parse(text, multiple_values=True):
            depth += event[1].startswith("start") - event[1].startswith("end")
            if depth > MAX_DEPTH:
                raise InputError(f"{self.source.name} is nested over {MAX_DEPTH} deep.")
            yield event

    def _find_list(self) -> str:
        """Return the path to the objects of the document's one list of them."""
        paths: dict[str, str] = {}
        previous, has_fields = "", False
        for path, event, _ in self._parse():
            if event in ("string", "number") and _ID_KEY.fullmatch(path):
                return ""  # a row itself, whose lists are only its cells
            if (previous, event) == ("start_array", "start_map"):
                if path == "item":
                    return path
                if not path.startswith(tuple(f"{outer}." for outer in paths)):
                    paths[path] = path.removesuffix(".item")
            has_fields |= event in ("string", "number") and "." not in path and path != "item"
            previous = event
        if has_fields and not paths:
            return ""
        chosen = [path for path, name in paths.items() if self.source.sheet in (None, name)]
        if not paths:
            raise InputError(
                f'{self.source.name} holds no list of objects, as in [{{"item": 7}}]. '
                'In pandas, save it with orient="records".'
            )
        if len(chosen) != 1:
            raise InputError(
                f"{self.source.name} has the lists {', '.join([*paths.values()][:20])}. "
                "Say which to read with --sheet."
            )
        return chosen[0]


class XmlFeed(_Objects):
    """RSS or Atom, in which shops send their products to Google and others."""

    def read_objects(self) -> Objects:
        return enumerate(map(_list_fields, self._read_entries()), start=1)

    def _read_entries(self) -> Iterator[Element]:
        with self.source.open() as file:
            start = file.read(1000)
            file.seek(len(start) - len(start.lstrip()))  # shops often send a blank line first
            try:
                for _, element in ElementTree.iterparse(file):
                    self.source.check_size(file.tell())
                    if _name(element) in ("item", "entry"):
                        yield element
                        element.clear()
            except (ElementTree.ParseError, DefusedXmlException, LookupError) as error:
                raise InputError(
                    f"{self.source.name} is cut off, or is not plain XML ({error})."
                ) from None


def _parse_line(line: str) -> Any:
    """Amazon's older product files have Python's notation, with single quotes."""
    return ast.literal_eval(line) if line.startswith("{'") else json.loads(line)


def _write_storably(value: object) -> str:
    """JSON can spell half of a surrogate pair, which no database takes."""
    text = write_cell(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _list_fields(entry: Element) -> dict[str, Any]:
    """A repeated element gives a list. Google's own elements prevail over those of RSS."""
    by_tag: dict[str, list[Element]] = {}
    for child in sorted(entry, key=lambda child: "base.google.com" in child.tag):
        by_tag.setdefault(child.tag, []).append(child)
    fields = {}
    for children in by_tag.values():
        texts = [(child.text or child.get("href", "")).strip() for child in children]
        fields[_name(children[0])] = texts if len(texts) > 1 else texts[0]
    return fields


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
