from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0006_suites"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="fingerprint",
            field=models.CharField(blank=True, db_default="", max_length=8),
        ),
    ]
