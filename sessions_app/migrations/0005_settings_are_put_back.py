from django.apps.registry import Apps
from django.db import migrations, models


def keep_earlier_changes(apps: Apps, schema_editor: object) -> None:
    """They were made to outlast their sessions, so only `device restore` puts them back."""
    apps.get_model('sessions_app', 'SettingChange').objects.update(session=None)


class Migration(migrations.Migration):

    dependencies = [
        ('sessions_app', '0004_session_agent'),
    ]

    operations = [
        migrations.AddField(
            model_name='session',
            name='notice',
            field=models.TextField(blank=True, db_default=''),
        ),
        migrations.AddField(
            model_name='settingchange',
            name='is_due',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name='settingchange',
            name='name',
            field=models.CharField(max_length=300),
        ),
        migrations.RunPython(keep_earlier_changes),
    ]
