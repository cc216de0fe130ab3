"""Keeps secrets out of what is stored or broadcast."""

from traces.masking.by_device import all_secrets, may_take_secret, secrets_of, without_any_secret
from traces.masking.masker import Masker
from traces.masking.secrets import Secrets

__all__ = ["Masker", "Secrets", "all_secrets", "may_take_secret", "secrets_of", "without_any_secret"]
