"""The address at which people open this server."""

from django.conf import settings


class Site:
    """Without a public address, it is known only once a web process has its port."""

    bound_url = ""

    @property
    def url(self) -> str:
        return settings.PUBLIC_URL or self.bound_url

    def is_served_at(self, url: str) -> None:
        self.bound_url = url


site = Site()
