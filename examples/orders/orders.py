"""The project's functions. A parameter takes the column of its name, as the type that it names."""

import topohost

BULK_QUANTITY = 10


@topohost.bolt(emits=["amount"])
def amount(quantity: int, price: float, *, discount: float = 0.1) -> float:
    """Return what an order costs. `discount` is an option, which topology.json sets."""
    if quantity <= 0:
        # The row is set aside, where `topohost dead` shows it, and the others go on.
        raise topohost.Reject(f"the quantity is {quantity}, and must be at least 1")
    full = quantity * price
    return round(full * (1 - discount) if quantity >= BULK_QUANTITY else full, 2)
