import io
import random

from ratings.chunks import open_chunks
from ratings.models import Upload


def test_stored_chunks_read_like_one_file(owner):
    rng = random.Random(0)
    upload = Upload.objects.create(owner=owner)
    parts = [rng.randbytes(size) for size in (20_000, 1, 9000, 30_000)]
    for part in parts:
        upload.chunks.create(data=part)
    files = open_chunks(upload.chunks.all()), io.BytesIO(b"".join(parts))
    for _ in range(100):
        place = rng.choice(
            [(rng.randrange(60_000), io.SEEK_SET), (-rng.randrange(99), io.SEEK_END)]
        )
        size = rng.choice([-1, 0, 1, 25_000])
        ours, expected = ((file.seek(*place), file.read(size), file.tell()) for file in files)
        assert ours == expected
