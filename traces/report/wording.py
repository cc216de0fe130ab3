def duration(ms: float | None) -> str:
    if ms is None:
        return ""
    if ms < 999.5:
        return f"{ms:.0f} ms"
    seconds = round(ms / 1000)
    return f"{ms / 1000:.1f} s" if seconds < 60 else f"{seconds // 60} min {seconds % 60} s"
