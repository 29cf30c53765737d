from collections.abc import Iterator


def up_to(last: int) -> Iterator[int]:
    yield from range(1, last + 1)


def describe(args: str, n: int, word: list[str]) -> str:
    return f"{args!r} has {n}: {word}"
