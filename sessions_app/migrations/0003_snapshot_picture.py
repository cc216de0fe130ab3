from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('sessions_app', '0002_lost_leases_and_attempts'),
    ]

    operations = [
        migrations.AddField(
            model_name='snapshot',
            name='picture_file',
            field=models.CharField(blank=True, db_default='', max_length=80),
        ),
    ]
