"""When two spellings name the same work, or the same person."""

import re
from difflib import get_close_matches

from ratings.text import fold

_YEAR = re.compile(r"\s*\((\d{4})\)\s*$")
_BRACKETS = re.compile(r"\s\((?:a\.k\.a\. )?([^()]+)\)(?=\s*(?:\(|$))")
_ARTICLE_LAST = re.compile(
    r"^(.+), (the|an?|l[aeo]s?|l'|il?|el|gli|het|d(?:e[nrt]?|ie|as)|une?)(:.*)?$", re.I
)
_NUMERALS = {
    word: str(number)
    for words in (
        "i ii iii iv v vi vii viii ix x",
        "one two three four five six seven eight nine ten",
    )
    for number, word in enumerate(words.split(), start=1)
}
_VOLUME = re.compile(
    r"(?:#|\b(?:part|pt|vol|volume|book|tome|tomo|band|teil|season)\b\.? ?)"
    rf"(\d[\d.]*(?:[-–]\d+)?|(?:[ivxl]+|{'|'.join(_NUMERALS)})\b)",
    re.I,
)
_PART = re.compile(r"\bpart\b", re.I)
_SERIES = re.compile(r"\(([^()#]+)#")
_RETELLING = re.compile(r"graphic novel|manga|comic|abridged|retold|readers?, level", re.I)
_BEFORE_SUBTITLE = re.compile(r"[:;]\s|\s[-–—]\s|, or,?\s")
_ARTICLE = re.compile(r"^(the|an?)\s", re.I)
_GENRE = re.compile(r"an? (\w+ ){0,2}(novel|memoir|biography|thriller|mystery|story)|stories|poems")
_NAME_FILLERS = {"jr", "sr", "ii", "iii", "dr", "sir"}


def split_year(title: str) -> tuple[str, int | None]:
    match = _YEAR.search(title)
    return (title[: match.start()], int(match[1])) if match else (title, None)


def list_keys(title: str, brackets_are_titles: bool = False) -> set[str]:
    """Return a title's spellings for matching. In MovieLens, brackets hold a second title."""
    names = [title, _BRACKETS.sub("", title)]
    if brackets_are_titles:
        names += _BRACKETS.findall(title)
    return {_to_key(name) for name in names} - {""}


def list_parts(title: str) -> list[str]:
    """Return keys for a title's main part and its subtitles, without a leading article."""
    parts = _BEFORE_SUBTITLE.split(_put_article_first(_BRACKETS.sub("", title)))
    return [key for part in parts if (key := _to_key(_ARTICLE.sub("", part.strip())))]


def find_main_title(title: str) -> str:
    return _BEFORE_SUBTITLE.split(_BRACKETS.sub("", title))[0]


def has_plain_subtitle(title: str) -> bool:
    """Whether a subtitle only says what kind of book it is, as in "Educated: A Memoir"."""
    _, *subtitles = _BEFORE_SUBTITLE.split(_BRACKETS.sub("", title))
    return len(subtitles) == 1 and bool(_GENRE.fullmatch(fold(subtitles[0])))


def are_other_volumes(one: str, other: str) -> bool:
    """Whether two titles have different numbers, as "(Saga, #2)" and "(Saga, Volume III)" do."""
    numbers = zip(_list_numbers(one), _list_numbers(other), strict=False)
    return any(ours != theirs for ours, theirs in numbers)


def may_be_other_books(one: str, other: str) -> bool:
    """Whether just one title is a part, a set or a retelling, or they name different series."""
    counts = {len(_list_numbers(title)) for title in (one, other)}
    if len(counts) > 1 and (_is_part_or_set(one) or _is_part_or_set(other)):
        return True
    if bool(_RETELLING.search(one)) != bool(_RETELLING.search(other)):
        return True
    ours, theirs = (
        list_parts(match[1].strip(", ")) if (match := _SERIES.search(title)) else []
        for title in (one, other)
    )
    return bool(ours and theirs) and ours[0] not in theirs[0] and theirs[0] not in ours[0]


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


def are_spelt_alike(one: str, other: str) -> bool:
    """Whether one name's last word is nearly in the other, as "Dostoevsky" and "Dostoyevsky"."""
    surname = fold(one.partition(",")[0]).rpartition(" ")[2]
    return bool(get_close_matches(surname, fold(other).split(), cutoff=0.8))


def _put_article_first(title: str) -> str:
    return _ARTICLE_LAST.sub(r"\2 \1\3", title.strip())


def _to_key(title: str) -> str:
    """Punctuation does not count, but C, C++ and C# differ."""
    title = re.sub(r"(?<=\w)#", "sharp", re.sub(r"(?<=[\w+])\+", "plus", title))
    return fold(_put_article_first(title).replace("&", " and ")).replace(" ", "")


def _list_numbers(title: str) -> list[str]:
    numbers = (number.lower().rstrip(".") for number in _VOLUME.findall(title))
    return [_NUMERALS.get(number, number) for number in numbers]


def _is_part_or_set(title: str) -> bool:
    """Whether a number makes this less or more than the work, unlike a place in a series."""
    return bool(
        re.search("[-–]", "".join(_list_numbers(title)))
        or any(_VOLUME.match(text) or _PART.search(text) for text in _BRACKETS.findall(title))
        or _VOLUME.search(_BRACKETS.sub("", title))
    )
