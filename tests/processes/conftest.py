from contextlib import closing

import pytest

from tests.servers import Postgres, Redis
from tests.sites import Site


@pytest.fixture
def site(tmp_path):
    """On SQLite and the embedded broker."""
    with closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def redis():
    with closing(Redis()) as server:
        yield server


@pytest.fixture
def production(tmp_path_factory, postgres, redis):
    """Its processes share nothing but the two servers: there is no data folder."""
    env = {
        "DATABASE_URL": postgres.url,
        "REDIS_URL": redis.url,
        "RECSITE_SECRET_KEY": "0123456789" * 6,
    }
    with closing(Site(tmp_path_factory.mktemp("production"), **env)) as site:
        yield site
    assert not (site.folder / "data").exists()


@pytest.fixture(params=["site", "production"])
def either(request):
    return request.getfixturevalue(request.param)
