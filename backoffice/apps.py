from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate


class AdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "backoffice.ui.site.BackofficeSite"


class BackofficeConfig(AppConfig):
    name = "backoffice"

    def ready(self) -> None:
        from backoffice.roles import install_roles

        post_migrate.connect(install_roles, sender=self)
