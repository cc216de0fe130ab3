"""A WebView's console errors, made safe to store."""

from devices.fleet.phone import Phone
from devices.webview.console import ConsoleError
from traces.masking import secrets_of
from traces.network.masking import mask_text


def masked_errors(phone: Phone, errors: list[ConsoleError]) -> list[ConsoleError]:
    """A page's errors quote its requests. They are masked whole, since half of a secret is not recognised."""

    def mask(text: str) -> str:
        return mask_text(text, secrets_of(phone.device.pk).past)

    return [ConsoleError(at, mask(text), mask(place)) for at, text, place in errors]
