"""Every setting that an operator may change comes from the environment: see docs/settings.md."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from django.http.request import split_domain_port
from django.utils.csp import CSP

from recommender.engine.arrays import THREADS
from recommender.engine.settings import ENGINES
from recsite.operations import data_folder, environment

DATA_DIR = data_folder.locate()
DEMO = "RECSITE_DEMO" in os.environ  # set by `up --demo`
SERVER_DIR = os.environ.get("RECSITE_SERVER_DIR")  # set by a web server, for its processes to share
DEBUG = environment.read_choice("RECSITE_DEBUG", ["true", "false"], default="false") == "true"
SECRET_KEY = environment.read_secret_key() or data_folder.read_secret_key()

INSTALLED_APPS = [
    "axes",
    "corsheaders",
    "recsite",
    "placements",
    "recommender",
    "ratings",
    "recsite.apps.RecsiteAdminConfig",
    "django.contrib.auth",
    "recsite.groups",  # after that, so that `Group` in a shell is still Django's
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "recsite.operations.monitoring.monitor",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "recsite.middleware.limit_uploads",
    "recsite.middleware.forbid_caching_for_members",
    "recsite.middleware.use_readers_time_zone",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "recsite.urls"
# The wheel has the templates inside this package; a checkout has them beside it.
template_folders = [Path(__file__).with_name("templates"), Path(__file__).parents[1] / "templates"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [next(filter(Path.is_dir, template_folders))],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "recsite.pages.context.describe_site",
            ]
        },
    }
]
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # serves from the packages, so there is no collectstatic step

# Database

database = environment.read_database() or {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "recsite.sqlite3",
}
if database["ENGINE"].endswith("sqlite3"):
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=FAST",
    }
else:
    database["OPTIONS"] = {"connect_timeout": 5} | database.get("OPTIONS", {})
DATABASES = {"default": database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

# Background work

REDIS_URL = environment.read_redis_url()
BROKER_FILE = DATA_DIR / "broker.sqlite3"
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{quote(str(BROKER_FILE))}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"connect_args": {"timeout": 60}}
if REDIS_URL:  # a request must not wait for a broker that is down: the sweep will send the job
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 1,
        "socket_timeout": 2,
        "socket_keepalive": True,
        # The sweep also resends lost jobs. Redis's own way needs a round trip to acknowledge each
        # task, and a worker whose acknowledgement fails never takes another.
        "ack_emulation": False,
    }
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1}
CELERY_TASK_SOFT_TIME_LIMIT = environment.read_count("RECSITE_JOB_SECONDS", default=3600, least=1)
CELERY_TASK_TIME_LIMIT = CELERY_TASK_SOFT_TIME_LIMIT + 5  # for a task that is stuck in C code
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_QUEUES: dict[str, Any] = {"celery": {}, "imports": {"routing_key": "imports"}}
CELERY_TASK_ROUTES = {"ratings.tasks.*": {"queue": "imports"}}
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
# The embedded broker is polled once a second, so its one worker takes many messages at a time.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1 if REDIS_URL else 100
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # in memory: the database knows what is due
CELERY_BEAT_SCHEDULE = {
    "training": {"task": "recommender.tasks.tend_training", "schedule": 10},
    "imports": {"task": "ratings.tasks.tend_imports", "schedule": 10},
    "mail": {"task": "recsite.tasks.tend_mail", "schedule": 10},
    "placements": {"task": "placements.tasks.tend_placements", "schedule": 60},
    "tidying": {"task": "recsite.tasks.tidy_up", "schedule": 600},
}
RECSITE_ENGINE = environment.read_choice("RECSITE_ENGINE", ENGINES, default="gaussian")
RECSITE_EMBEDDINGS = os.environ.get("RECSITE_EMBEDDINGS", "")
if RECSITE_EMBEDDINGS == "default":
    RECSITE_EMBEDDINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RECSITE_VIEW_DAYS = environment.read_count("RECSITE_VIEW_DAYS", default=90, least=1)
RECORD_IN_BACKGROUND = True  # of served lists
COMMAND_CORES = THREADS  # that `train` and `recommend --all` use

# Address and security

SITE_URL = environment.read_site_url()
is_secure = SITE_URL.startswith("https:")
PROXY_COUNT = environment.read_count("RECSITE_PROXY_COUNT", default=1 if is_secure else 0)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if SITE_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(SITE_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = is_secure
SECURE_HSTS_SECONDS = 180 * 24 * 3600 if is_secure else 0
if PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
# HSTS for subdomains, and preloading, would bind hosts that are not this site's to decide for.
# A site need not send mail.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "mail.W001"]
if DEMO:  # browsers share cookies between ports, and the demo may run beside the real site
    SESSION_COOKIE_NAME = "demo_sessionid"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 << 20  # of a request, files apart
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "recsite.middleware.UnnamedFileUploadHandler",
]
SECURE_CSP: dict[str, list[str]] = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:", "https:", "http:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

# Accounts

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["ip_address", "username"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False
AXES_CLIENT_IP_CALLABLE = "recsite.accounts.throttling.find_client_address"
AXES_LOCKOUT_CALLABLE = "recsite.accounts.throttling.refuse_sign_in"

mailer = environment.read_mailer()
MAILERS = {"default": mailer} if mailer else {}
DEFAULT_FROM_EMAIL = (
    os.environ.get("RECSITE_FROM_EMAIL") or f"recsite@{urlsplit(SITE_URL).hostname or 'localhost'}"
)

# API

# Which origins may call these routes is for the public keys to say: see api/public.py.
CORS_URLS_REGEX = (
    r"^/api/v1/(recommendations|similar|together|trending|popular|events|users/.+/merge)/$"
)
CORS_ALLOW_HEADERS = ["authorization", "content-type", "recsite-signature"]
CORS_ALLOW_METHODS = ["GET", "POST"]
CORS_EXPOSE_HEADERS = ["retry-after"]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "recsite.api.access.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["recsite.api.access.HasAccess"],
    "DEFAULT_THROTTLE_CLASSES": ["recsite.api.access.MinuteThrottle"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
    "PAGE_SIZE": 100,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "recsite.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Recsite API",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["recsite.api.schema.close_inputs"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

levels = ["DEBUG", "INFO", "WARNING", "ERROR"]
log_level = environment.read_choice("RECSITE_LOG_LEVEL", levels, default="WARNING")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        **{
            name: {"level": log_level}
            for name in ("placements", "ratings", "recommender", "recsite")
        },
    },
}
