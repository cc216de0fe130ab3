from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0007_session_fingerprint"),
    ]

    operations = [
        migrations.AddField(
            model_name="snapshot",
            name="numbering",
            field=models.PositiveSmallIntegerField(db_default=1),
        ),
    ]
