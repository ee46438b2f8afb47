import io

from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
call_command("check", tag=["recsite"], stdout=io.StringIO())  # raises if anything is wrong
