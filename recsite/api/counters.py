"""Counts of requests in the current minute, shared by as many processes as can be."""

import logging
import sqlite3
import threading
import time
from contextlib import suppress
from functools import cache

from django.conf import settings
from django.core.cache import cache as memory
from redis import Redis, RedisError

logger = logging.getLogger(__name__)

COUNTER_SECONDS = 120
REDIS_IS_DOWN = "recsite-redis-is-down"
RETRY_SECONDS = 10

_CREATE = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = MEMORY;
    CREATE TABLE IF NOT EXISTS counts (minute, who, requests, PRIMARY KEY (minute, who));
"""
_COUNT = """
    INSERT INTO counts VALUES (?, ?, 1)
    ON CONFLICT DO UPDATE SET requests = requests + 1 RETURNING requests
"""
_lock = threading.Lock()


def count_request(who: str) -> int:
    """Count in Redis. Without it, or while it fails, each web server counts for itself."""
    minute = int(time.time() // 60)
    if settings.REDIS_URL and not memory.get(REDIS_IS_DOWN):
        try:
            commands = _connect_to_redis().pipeline(transaction=False)
            commands.incr(counter := f"recsite-rate-{who}-{minute}")
            commands.expire(counter, COUNTER_SECONDS)
            return commands.execute()[0]
        except RedisError as error:
            logger.warning("Rate limits are counted per server, as Redis failed: %s", error)
            memory.set(REDIS_IS_DOWN, True, RETRY_SECONDS)
    with _lock:
        if settings.SERVER_DIR:
            with suppress(sqlite3.Error):  # the disk may be full
                return _count_in(f"{settings.SERVER_DIR}/rates.sqlite3", minute, who)
        return _count_in(":memory:", minute, who)


def _count_in(path: str, minute: int, who: str) -> int:
    counts = _open_counts(path)
    ((requests,),) = counts.execute(_COUNT, [minute, who]).fetchall()
    if requests == 1:
        counts.execute("DELETE FROM counts WHERE minute < ?", [minute - 1])
    return requests


@cache
def _connect_to_redis() -> Redis:
    """Return one client for the process. Django's Redis cache would build one for every call."""
    return Redis.from_url(settings.REDIS_URL, socket_connect_timeout=0.5, socket_timeout=0.5)


@cache
def _open_counts(path: str) -> sqlite3.Connection:
    """Not in the site's database, where a request that only reads would wait for writers."""
    counts = sqlite3.connect(path, timeout=60, autocommit=True, check_same_thread=False)
    counts.executescript(_CREATE)
    return counts
