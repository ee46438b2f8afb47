import atexit
import os
import shutil
import tempfile

# The tests never touch a real site. TEST_DATABASE_URL runs them on PostgreSQL.
for name in [name for name in os.environ if name.startswith("RECSITE_")]:
    del os.environ[name]
folder = tempfile.mkdtemp(prefix="recsite-tests-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)
os.environ.update(
    RECSITE_DATA_DIR=folder,
    RECSITE_SECRET_KEY="for the tests only, and long enough to pass for a real one ...",
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    REDIS_URL="",
    EMAIL_URL="",
    DJANGO_ALLOW_ASYNC_UNSAFE="true",  # Playwright runs an event loop in the tests' thread
)

from recsite.settings import *  # noqa: E402, F403
from recsite.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{folder}/test.sqlite3"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
CELERY_TASK_ALWAYS_EAGER = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
COMMAND_CORES = 1  # other threads would not see a test's transaction
RECORD_IN_BACKGROUND = False  # likewise: tests call `recorder.flush()`
