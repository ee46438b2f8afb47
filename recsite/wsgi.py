import io
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

TURN_SECONDS = 0.25

_turn = threading.Lock()
site = get_wsgi_application()
call_command("check", tag=["recsite"], stdout=io.StringIO())  # raises if anything is wrong


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Serve the site. A streamed JSON body is read here, since Django would take it for empty."""
    if not environ.get("CONTENT_LENGTH") and "json" in environ.get("CONTENT_TYPE", ""):
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ |= {"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}
    if environ["REQUEST_METHOD"] != "GET":  # it may have to wait for the database, or its client
        return site(environ, start_response)
    # Threads that all compute spend a third of their time passing the GIL around, so requests take
    # turns. One that has waited too long goes ahead.
    has_turn = _turn.acquire(timeout=TURN_SECONDS)
    try:
        return site(environ, start_response)
    finally:
        if has_turn:
            _turn.release()
