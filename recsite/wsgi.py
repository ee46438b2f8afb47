import io
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection

from recsite.operations.turns import Turns, only_reads

readers, writers = Turns(), Turns()
site = get_wsgi_application()
call_command("check", tag=["recsite"], stdout=io.StringIO())  # raises if anything is wrong


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Serve the site. A streamed JSON body is read here, since Django would take it for empty."""
    if not environ.get("CONTENT_LENGTH") and "json" in environ.get("CONTENT_TYPE", ""):
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ |= {"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}
    if connection.vendor != "sqlite":  # one request can compute while another awaits the server
        return site(environ, start_response)
    queue = readers if only_reads(environ["REQUEST_METHOD"], environ["PATH_INFO"]) else writers
    with queue.take():
        return site(environ, start_response)
