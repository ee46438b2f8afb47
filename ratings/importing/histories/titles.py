"""When two spellings name the same work, or the same person."""

import re

from ratings.text import fold

_YEAR = re.compile(r"\s*\((\d{4})\)\s*$")
_BRACKETS = re.compile(r"\s\((?:a\.k\.a\. )?([^()]+)\)(?=\s*(?:\(|$))")
_ARTICLE_LAST = re.compile(r"^(.+), (the|an?|l[ae]s?|l'|il|el|los|d(?:er|ie|as)|une?)(:.*)?$", re.I)
_VOLUME = re.compile(r"(?:#|\b(?:part|vol\.?|volume|book) )(\d[\d.-]*)", re.I)
_NAME_FILLERS = {"jr", "sr", "ii", "iii", "dr", "sir"}


def split_year(title: str) -> tuple[str, int | None]:
    match = _YEAR.search(title)
    return (title[: match.start()], int(match[1])) if match else (title, None)


def list_keys(title: str, brackets_are_titles: bool = False) -> set[str]:
    """Return a title's spellings for matching. In MovieLens, brackets hold a second title."""
    names = [title, _BRACKETS.sub("", title)]
    if brackets_are_titles:
        names += _BRACKETS.findall(title)
    turned = (_ARTICLE_LAST.sub(r"\2 \1\3", name.strip()) for name in names)
    return {fold(name.replace("&", " and ")).replace(" ", "") for name in turned} - {""}


def find_volume(title: str) -> str:
    """Return the volume's number in a title such as "Saga (Saga, #2)", or ""."""
    match = _VOLUME.search(" ".join(_BRACKETS.findall(title)))
    return match[1] if match else ""


def is_same_person(one: str, other: str) -> bool:
    """Whether two names agree, as "J.R.R. Tolkien" and "Tolkien, John" do."""
    ours, theirs = (
        [word for word in fold(name).split() if word not in _NAME_FILLERS]
        for name in (one.partition(",")[0], other)
    )
    if not ours or ours[-1] not in theirs:
        return False
    theirs.remove(ours[-1])
    first = ours[0]
    return (
        len(ours) == 1
        or not theirs
        or any(first.startswith(n) or n.startswith(first) for n in theirs)
    )
