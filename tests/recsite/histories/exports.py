"""A catalogue, and histories as other services export them."""

import io
import zipfile

from ratings.models import Rater, Upload

CATALOGUE = [
    {"external_id": "matrix", "title": "Matrix, The (1999)"},
    {"external_id": "postino", "title": "Postman, The (Postino, Il) (1994)"},
    {"external_id": "seven", "title": "Seven (a.k.a. Se7en) (1995)", "aliases": ["imdb:tt0114369"]},
    {"external_id": "tt0000001", "title": "Its id only looks like IMDb's"},
    {"external_id": "dune84", "title": "Dune", "year": 1984},
    {"external_id": "emma1", "title": "Emma", "year": 1996},
    {"external_id": "emma2", "title": "Emma", "year": 1996},
    {"external_id": "heat", "title": "Heat"},
    {"external_id": "towers", "title": "The Two Towers", "creator": "Tolkien, John", "year": 2003},
    {"external_id": "isbn", "title": "Another name", "aliases": ["isbn:978-0-306-40615-7"]},
]
IMDB = """Const,Your Rating,Date Rated,Title,Original Title,URL,Year,Directors
tt0114369,10,2020-01-02,Sieben,Se7en,,1995,David Fincher
tt0133093,1,2020-01-02,The Matrix,,,1999,"Lana Wachowski,Lilly Wachowski"
tt0000001,7,2020-01-02,Something else,,,1894,
tt9999999,7,2020-01-02,Seven,,,1995,
"""
LETTERBOXD = """Date,Name,Year,Letterboxd URI,Rating
2020-01-02,Il Postino,1994,https://boxd.it/a,0.5
2020-01-02,Se7en,1995,https://boxd.it/b,5
2020-01-02,Dune,2021,https://boxd.it/c,4
2020-01-02,Emma,1996,https://boxd.it/d,4
2020-01-02,Heat,1995,https://boxd.it/e,4
2020-01-02,=Nope,2022,https://boxd.it/f,4
"""
GOODREADS = """Book Id,Title,Author,ISBN,ISBN13,My Rating,Original Publication Year,Date Read,Date Added,Exclusive Shelf
1,"The Two Towers (The Lord of the Rings, #2)",J.R.R. Tolkien,"=""\"\"","=""\"\"",4,1954,2019/03/04,2020/01/02,read
2,Some Edition,Someone,="0306406152",="",0,,,2020/01/02,read
3,Heat,Someone,,,0,,,2020/01/02,to-read
4,The Two Towers,Another Author,,,5,1990,,2020/01/02,read
"""  # noqa: E501


def zipped(name, text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return file.getvalue()


def values(account):
    return dict(Rater.objects.of(account).ratings.values_list("item__external_id", "value"))


def address_of(title):
    row = Upload.objects.first().rows.get(title=title)
    return f"/me/import/{row.upload_id}/{row.line}/"
