import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='StoredFile',
            fields=[
                ('name', models.CharField(max_length=100, primary_key=True, serialize=False)),
                ('size', models.BigIntegerField()),
                ('stored_at', models.DateTimeField()),
                ('head', models.BinaryField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.BigIntegerField()),
                ('content', models.BinaryField()),
                ('whole', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='blocks', to='operations.storedfile')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('whole', 'start'), name='one_block_per_place')],
            },
        ),
    ]
