import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sessions_app.runs.models


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0003_setting_change"),
        ("traces", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(default=sessions_app.runs.models.new_run_id, max_length=12, unique=True),
                ),
                ("label", models.CharField(db_index=True, max_length=200)),
                ("source_name", models.TextField()),
                ("description", models.TextField(blank=True)),
                ("diagnostic_id", models.CharField(db_index=True, max_length=12)),
                ("attempt", models.PositiveSmallIntegerField(default=1)),
                ("owns_session", models.BooleanField(default=False)),
                ("plan", models.JSONField()),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("verdict", models.CharField(blank=True, db_index=True, max_length=12)),
                ("elapsed_ms", models.FloatField(default=0)),
                ("error_code", models.CharField(blank=True, max_length=64)),
                ("message", models.TextField(blank=True)),
                ("findings", models.JSONField(default=dict)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "trace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="run", to="traces.trace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("verdict", models.CharField(max_length=12)),
                ("elapsed_ms", models.FloatField()),
                ("detail", models.TextField(blank=True)),
                ("place", models.PositiveIntegerField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="sessions_app.run",
                    ),
                ),
            ],
        ),
    ]
