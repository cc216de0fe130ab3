"""What is kept of a request or a response, beside its row."""

from http import HTTPStatus

from agentweb.core.schema import Model
from agentweb.core.wording import printable

# A page shows this much of a body, so that it need not read a file for each request.
PREVIEW_CHARS = 2000


class Message(Model):
    headers: list[tuple[str, str]] = []
    body: str = ""
    size: int = 0
    """Of the whole body, in bytes as it travelled."""
    is_cut: bool = False
    """Whether `body` lacks some of it. A binary body is not kept at all."""

    def header(self, name: str) -> str:
        return next((value for each, value in self.headers if each.lower() == name), "")

    def shortened(self, chars: int) -> "Message":
        return (
            self.model_copy(update={"body": self.body[:chars], "is_cut": True}) if self.body[chars:] else self
        )

    @property
    def remark(self) -> str:
        if not self.is_cut:
            return ""
        return (
            f"(the start of {self.size:,} bytes)" if self.body else f"({self.size:,} bytes that are not text)"
        )

    def lines(self, mark: str) -> list[str]:
        """Each begins with the mark, so that nothing in a body can pass for a line of ours."""
        body = ["", *self.body.splitlines()] if self.body else []
        lines = [*(f"{name}: {value}" for name, value in self.headers), *body]
        return [*(f"{mark} {printable(line)}".rstrip() for line in lines), *filter(None, [self.remark])]


class Messages(Model):
    http_version: str = ""
    request: Message = Message()
    response: Message | None = None

    def shortened(self, chars: int) -> "Messages":
        response = self.response and self.response.shortened(chars)
        return self.model_copy(update={"request": self.request.shortened(chars), "response": response})

    def lines(self) -> list[str]:
        return [*self.request.lines(">"), *(self.response.lines("<") if self.response else [])]


def reason_of(status: int) -> str:
    return next((each.phrase for each in HTTPStatus if each == status), "")
