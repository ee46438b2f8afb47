import subprocess
import sys

from recsite.models import ApiKey


def test_no_migration_is_pending(manage):
    assert "No changes" in manage("makemigrations", "--check", "--dry-run")


def test_a_web_process_loads_no_heavy_library():
    code = "import sys, recsite.wsgi, recsite.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "recommender.serving.lists" in loaded
    assert not {"numba", "pandas", "pgmpy", "scipy", "sklearn"} & set(loaded)


def test_only_the_hash_of_a_key_is_stored(manage):
    secret = manage("create_api_key", "shop").splitlines()[-1]
    assert secret not in str(ApiKey.objects.values().get())
    assert ApiKey.objects.opened_by(secret).get().name == "shop"
