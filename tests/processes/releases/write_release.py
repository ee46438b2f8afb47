"""Write the files that the upgrade tests open, with the code of a released commit.

    python -m tests.processes.releases.write_release CHECKOUT FOLDER

FILL runs in that commit's shell, and so uses its names. All the data is simulated.
This needs PostgreSQL's programs.
"""

import gzip
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests import sites
from tests.servers import Postgres

FILL = r"""
import io, random
from django.contrib.admin.models import LogEntry
from django.core.files import File
from ratings import uploading
from ratings.catalogue import store_items
from ratings.writing import store_ratings
from recommender.training import runs, versions
from recsite.models import _digest

Scale(minimum=0.5, step=0.5).save()
SiteOptions(name="Club", uploads_add_items=True).save()
Publication(interval=9).save()
ApiKey.objects.create(name="shop", prefix="rs_test", digest=_digest("rs_test"))
ApiKey.objects.create(name="old", prefix="rs_old", digest=_digest("rs_old"), revoked=True)
store_items(
    {"external_id": f"i{n}", "title": f"Title {n}", "categories": ["odd" if n % 2 else "even"]}
    for n in range(12)
)
store_items([{
    "external_id": "a/b 007", "title": 'Ünï "名"', "year": 1999, "creator": "A. Maker",
    "description": "Two\nlines", "url": "https://example.com/a", "hidden": True,
    "image_url": "https://example.com/a.png", "categories": ["odd", "even"], "aliases": ["imdb:tt1"],
}])
rng = random.Random(0)
store_ratings(
    (f"u{user}", f"i{2 * n + user % 2}", rng.choice([None, 3.5, 5]), rng.choice([None, 1.6e9 + n]))
    for user in range(20) for n in rng.sample(range(6), 4)
)
group = Group.objects.create(name="editors")
group.permissions.add(Permission.objects.get(codename="change_item"))
member = User.objects.create_user("member", "m@example.com", "correct horse", is_staff=True)
member.groups.add(group)
rater = Rater.objects.create(external_id="member-1", account=member)
rater.dismissals.create(item=Item.objects.get(external_id="i3"))
store_ratings([("member-1", "a/b 007", 0.5, 1500000000.25)])
LogEntry.objects.log_actions(member.pk, [Item.objects.first()], 2)
history = b"Book Id,Title,Author,My Rating,Private Notes\n1,Dune,Herbert,5,\n2,Emma,Austen,9,secret\n"
upload = uploading.receive(File(io.BytesIO(history), "books.csv"), "history", member, {"add_items": True})
uploading.perform(upload.pk)
uploading.receive(File(io.BytesIO(b"user,item\nlate,i1\n"), "waiting.csv"), "ratings", member, {})
versions.roll_back(runs.train().pk)
"""  # noqa: E501


def fill(**env):
    site = sites.Site(Path(tempfile.mkdtemp()), **env)
    site.manage("migrate")
    site.manage("shell", "-c", FILL)
    return site


def main(checkout, folder):
    sites.MANAGE = str(checkout / "manage.py")
    site = fill()
    site.manage("backup", folder / "backup.zip")
    for kind in ("items", "ratings"):
        site.manage(f"export_{kind}", "--output", folder / f"{kind}.csv")
    with closing(sqlite3.connect(site.folder / "data/recsite.sqlite3")) as database:
        dumps = {"sqlite": "\n".join(database.iterdump()).encode()}
    with closing(Postgres()) as server:
        fill(DATABASE_URL=server.url)
        options = ["--no-owner", "--no-privileges", "--inserts"]
        dump = subprocess.check_output([server.programs / "pg_dump", *options, server.url])
        # Lines that start with a backslash are for psql alone.
        dumps["postgresql"] = b"\n".join(x for x in dump.splitlines() if not x.startswith(b"\\"))
    for name, dump in dumps.items():
        (folder / f"{name}.sql.gz").write_bytes(gzip.compress(dump))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
