"""A team's stored files. Working alone, they are on the disk and these tables stay empty."""

from django.db import models


class StoredFile(models.Model):
    name = models.CharField(max_length=100, primary_key=True)
    size = models.BigIntegerField()
    # By the database's clock, which all hosts share.
    stored_at = models.DateTimeField()
    # The first block, which is all of most files. None if the file is in the bucket.
    head = models.BinaryField(null=True)

    def __str__(self) -> str:
        return self.name


class Block(models.Model):
    """A part of a large file, after its head."""

    whole = models.ForeignKey(StoredFile, on_delete=models.CASCADE, db_index=False, related_name="blocks")
    start = models.BigIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["whole", "start"], name="one_block_per_place")]

    def __str__(self) -> str:
        return f"{self.whole_id} from {self.start}"
