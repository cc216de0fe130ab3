import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("traces", "0001_initial")]

    operations = [
        migrations.RenameModel("Evidence", "Artifact"),
        migrations.RenameModel("Capture", "EvidenceCapture"),
        # Only the names of the reverse relations change, which no table holds.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "artifact",
                    "device",
                    models.ForeignKey(
                        "devices.device", django.db.models.deletion.PROTECT, "artifacts", null=True
                    ),
                ),
                migrations.AlterField(
                    "artifact",
                    "trace",
                    models.ForeignKey(
                        "traces.trace", django.db.models.deletion.CASCADE, "artifacts", null=True
                    ),
                ),
            ]
        ),
    ]
