from django.db import models


class TeamSetting(models.Model):
    """What a team's processes must agree on, for those whose environment does not say it."""

    SECRET_KEY = "secret_key"
    SITE_URL = "site_url"

    name = models.CharField(primary_key=True, max_length=40)
    value = models.TextField()

    def __str__(self) -> str:
        return self.name
