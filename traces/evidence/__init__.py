"""What binds a picture to a build. Nothing here imports Django, so a copy is checked with no server."""
