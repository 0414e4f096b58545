"""One module for each group of models. Django imports this at start, and importing a module registers its admins."""

from importlib import import_module
from pkgutil import iter_modules

import django.contrib.auth.admin  # noqa: F401
from django.contrib import admin
from django.contrib.auth.models import Group

admin.site.unregister(Group)
for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
