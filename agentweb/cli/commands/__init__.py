"""The CLI's side of features that live in the other apps, which may not import the CLI."""
