import pytest

from topohost import testing


def sending(spout):
    send = {"use": "http", "inputs": ["in"], "with": {"url": "http://127.0.0.1:0"}}
    return {"spouts": {"in": spout}, "bolts": {"send": send}}


def test_a_listening_spout_takes_the_input_and_the_sink_sends_nothing():
    spout = {"use": "http", "with": {"address": 0, "fields": ["user"]}}
    assert testing.run(sending(spout), {"in": [{"user": "ann"}]})["send"] == [{"user": "ann"}]
    assert testing.run(sending(spout))["send"] == []


def test_standard_input_must_be_given():
    assert testing.run(sending({"use": "stdin"}), {"in": ["fig"]})["send"] == [{"line": "fig"}]
    with pytest.raises(testing.TopologyError, match="a test has no standard input"):
        testing.run(sending({"use": "stdin"}))
