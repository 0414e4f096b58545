"""The day figures were a cache, which `accounting` now keeps. Whoever may export keeps that permission."""

from django.db import migrations

MOVE_PERMISSION = """
    UPDATE auth_permission SET content_type_id = new.id
    FROM django_content_type old, django_content_type new
    WHERE content_type_id = old.id AND (old.app_label, old.model) = ('backoffice', 'dayfigure')
      AND (new.app_label, new.model) = ('backoffice', 'submittedform')
"""


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("backoffice", "0002_recount_day_figures"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="submittedform",
            options={"default_permissions": (), "permissions": [("export", "Can export what they can see")]},
        ),
        migrations.DeleteModel(name="DayFigure"),
        migrations.DeleteModel(name="FiguresMark"),
        migrations.RunSQL(MOVE_PERMISSION),
    ]
