import shutil
import zipfile

import pytest
from django.core.management import CommandError

from ratings.models import Item, Scale
from tests.records import describe, stored

MOVIELENS = {
    "100k": {
        "u.item": "1|Café (1995)|01-Jan-1995||http://x" + "|0|1|0|0|0|1" + "|0" * 13 + "\n",
        "u.data": "9\t1\t4\t881250949\n",
    },
    "1m": {"movies.dat": "1::Café (1995)::Action|Comedy\n", "ratings.dat": "9::1::4::881250949\n"},
    "latest": {
        "movies.csv": "movieId,title,genres\n1,Café (1995),Action|Comedy\n2,X,(no genres listed)\n",
        "ratings.csv": "userId,movieId,rating,timestamp\n9,1,4.0,881250949\n",
        "links.csv": "movieId,imdbId,tmdbId\n1,0114709,862\n",
    },
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("layout", MOVIELENS)
def test_movielens_layouts(manage, write, tmp_path, layout, zipped):
    path = tmp_path / "ml"
    path.mkdir()
    for name, content in MOVIELENS[layout].items():
        write(content, f"ml/{name}", "utf-8" if layout == "latest" else "latin-1")
    if zipped:
        path = shutil.make_archive(tmp_path / "download", "zip", tmp_path, "ml")

    manage("import_dataset", path)

    assert stored() == {("9", "1", 4, 881250949)}
    assert describe("1") == ("Café (1995)", ["Action", "Comedy"])
    assert Scale.load().minimum == (0.5 if layout == "latest" else 1)
    if layout == "latest":
        assert describe("2") == ("X", [])
        assert Item.objects.get(aliases__name="imdb:tt0114709").external_id == "1"


def zip_up(path, layout, folder=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in MOVIELENS[layout].items():
            archive.writestr(folder + name, content)
    return path


def test_a_download_two_folders_down(manage, tmp_path):
    manage("import_dataset", zip_up(tmp_path / "ml.zip", "latest", "ml/ml/"))
    assert describe("1") == ("Café (1995)", ["Action", "Comedy"])


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        (b"PK\1\2", b"XX\1\2", "complete zip"),  # the directory's signature
        (b"\0\0\x08\0", b"\1\0\x08\0", "password"),  # the flags, then the method
        (b"\0\0\x08\0", b"\0\0\x09\0", "compression method"),
    ],
)
def test_an_unreadable_zip_is_explained(manage, tmp_path, good, bad, cause):
    path = zip_up(tmp_path / "ml.zip", "1m")
    path.write_bytes(path.read_bytes().replace(good, bad))
    with pytest.raises(CommandError, match=cause):
        manage("import_dataset", path)
