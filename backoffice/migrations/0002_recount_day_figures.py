"""0.1.0 counted too much or too little for a merchant outside UTC. The periodic task adds the figures up again."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0001_initial")]
    operations = [migrations.RunSQL(["DELETE FROM backoffice_dayfigure", "DELETE FROM backoffice_figuresmark"])]
