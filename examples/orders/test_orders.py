"""Run these with: python3 -m pytest"""

from pathlib import Path

from orders import amount
from topohost import testing

TOPOLOGY = Path(__file__).with_name("topology.json")


def test_only_bulk_orders_get_the_discount() -> None:
    # A bolt is still an ordinary function.
    assert amount(9, 2.0) == 18.0
    assert amount(10, 2.0, discount=0.25) == 15.0


def test_a_days_orders_are_added_up() -> None:
    # These rows take the place of the files in data/. A pandas frame would do too.
    orders = [
        {"placed": "2024-05-01 09:00", "shop": "east", "quantity": 2, "price": 1.5},
        {"placed": "2024-05-01 17:30", "shop": "east", "quantity": 1, "price": 4.0},
    ]
    result = testing.run(TOPOLOGY, {"orders": orders})
    # A total is emitted whenever it changes, so the last one has both orders.
    latest = result["daily"][-1]
    assert (latest["shop"], latest["orders"], latest["revenue"]) == ("east", 2, 7.0)


def test_an_order_of_nothing_is_set_aside() -> None:
    order = {"placed": "2024-05-01 09:00", "shop": "east", "quantity": 0, "price": 1.5}
    result = testing.run(TOPOLOGY, {"orders": [order]}, expect_dead_letters=True)
    assert "the quantity is 0" in result.dead_letters[0].error
    assert result["daily"] == []
