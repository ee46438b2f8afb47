from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.uploading import MAX_HISTORY_BYTES, MAX_STAFF_BYTES

Handler = Callable[[HttpRequest], HttpResponse]


def limit_uploads(get_response: Handler) -> Handler:
    """Django bounds every part of a request but its files. Refuse a large one unread."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if request.content_type == "multipart/form-data" and length.isdecimal():
            is_staff = request.path.startswith("/admin/") and request.user.is_staff
            limit = MAX_STAFF_BYTES if is_staff else MAX_HISTORY_BYTES
            if int(length) > limit:
                return render(request, "413.html", {"limit": limit}, status=413)
        return get_response(request)

    return middleware
