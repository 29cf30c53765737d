def large(id: str, amount: float, *, limit: float = 0) -> str | None:
    return id if amount > limit else None
