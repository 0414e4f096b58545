from io import StringIO

from django.core.management import call_command


def tillbook(*arguments):
    out = StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=StringIO())
    return out.getvalue().strip()
