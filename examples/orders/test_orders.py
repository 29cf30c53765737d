"""Run these with: python3 -m pytest"""

import pytest

import topohost
from orders import amount


def test_only_bulk_orders_get_the_discount() -> None:
    assert amount(9, 2.0) == 18.0
    assert amount(10, 2.0, discount=0.25) == 15.0


def test_an_order_of_nothing_is_rejected() -> None:
    with pytest.raises(topohost.Reject, match="quantity is 0"):
        amount(0, 2.0)
