"""Four dialects of flow, compiled to one model of steps. Nothing here uses Django, a file or a device."""
