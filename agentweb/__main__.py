import sys

from agentweb.cli.main import main

sys.exit(main())
