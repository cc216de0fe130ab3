#!/usr/bin/env python
"""Django's command line, for work on agentweb itself."""

import os
import sys

from django.core.management import execute_from_command_line

from agentweb import home

if __name__ == "__main__":
    home.create()
    home.ensure_secrets()
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentweb.settings"
    execute_from_command_line(sys.argv)
