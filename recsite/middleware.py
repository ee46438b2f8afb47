import tempfile
import zoneinfo
from collections.abc import Callable
from functools import cache
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from ratings.importing.uploads import MAX_HISTORY_BYTES, MAX_STAFF_BYTES

Handler = Callable[[HttpRequest], HttpResponse]

_list_time_zones = cache(zoneinfo.available_timezones)


def limit_uploads(get_response: Handler) -> Handler:
    """Refuse an oversized upload before it is read. Django limits all of a request but files."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if request.content_type == "multipart/form-data" and length.isdecimal():
            is_staff = request.path.startswith("/admin/") and request.user.is_staff
            limit = MAX_STAFF_BYTES if is_staff else MAX_HISTORY_BYTES
            if int(length) > limit:
                return render(request, "413.html", {"limit": limit}, status=413)
        return get_response(request)

    return middleware


def forbid_caching_for_members(get_response: Handler) -> Handler:
    """Keep members' pages out of the browser's cache, or Back would show them after sign-out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.user.is_authenticated:
            add_never_cache_headers(response)
        return response

    return middleware


def use_readers_time_zone(get_response: Handler) -> Handler:
    """Show times in the zone that common.js has put in a cookie. The API stays in UTC."""

    def middleware(request: HttpRequest) -> HttpResponse:
        name = "" if request.path.startswith("/api/") else request.COOKIES.get("time_zone")
        with timezone.override(name if name and name in _list_time_zones() else None):
            return get_response(request)

    return middleware


class UnnamedFileUploadHandler(FileUploadHandler):
    """Spools a large upload to a file with no name, which a killed server cannot leave behind."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (the request closes it)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, self.content_type, file_size)
