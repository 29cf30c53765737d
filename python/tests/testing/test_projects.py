import doctest
import json
import shutil

import pytest

import topohost
from topohost import testing


def listing(folder):
    return {p: p.is_file() and p.read_bytes() for p in folder.rglob("*") if "pycache" not in str(p)}


def test_the_example_in_help():
    failed, attempted = doctest.testmod(testing)
    assert attempted and not failed


def test_an_example_with_its_own_spout_and_with_an_input(examples):
    levels = examples / "levels"
    assert testing.run(levels).table("levels") == {
        "INFO": {"N:count": "3"},
        "WARN": {"N:count": "1"},
    }
    result = testing.run(levels / "topology.json", {"log": ["a b c ERROR"] * 2})
    assert result["save"] == [{"level": "ERROR", "count": 1}, {"level": "ERROR", "count": 2}]


def test_state_and_timers_on_event_time(examples):
    clicks = [{"at": "2024-03-01 08:00", "user": "ann", "page": "/"}]
    with testing.start(examples / "sessions", {"clicks": clicks}) as test:
        assert test.state("visits")["ann"]["pages"] == ["/"]
        test.send("clicks", [("2024-03-01 09:00", "bob", "/figs")])
        assert [visit["user"] for visit in test["save"]] == ["ann"]
        assert json.loads(test.files("save")["visits.jsonl"]) == test["save"][0]
    assert list(test.state("visits")) == ["bob"]


@pytest.mark.parametrize("parallel", [False, True])
def test_the_main_example_reaches_no_store(examples, parallel):
    variables = {"STORE": "hbase://127.0.0.1:1", "THRESHOLD": 0}
    result = testing.run(examples / "mobilelog", variables=variables, parallel=parallel)
    counts = result.table("t_mobilenet_threshold").values()
    assert sum(int(cells["STAT_INFO:COUNT"]) for cells in counts) == len(result["logs"]) > 0


def test_nothing_in_the_project_is_touched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/done").mkdir(parents=True)
    (tmp_path / "in/done/old.txt").write_text("old\n")
    (tmp_path / "in/new.txt").write_text("fig\nfig\n")
    (tmp_path / "out.csv").write_text("precious\n")
    reading = {"path": "in/**", "archive": "in/done", "bad_files": "bad", "settle": "0s"}
    topology = {
        "name": "project",
        "spouts": {"lines": {"use": "files", "with": reading}},
        "bolts": {
            "keyed": {
                "use": "write",
                "inputs": "lines",
                "with": {"path": "out.csv", "key": "line"},
            },
            "print": {"use": "write", "inputs": "lines", "with": {"path": "-"}},
        },
    }
    (tmp_path / "topology.json").write_text(json.dumps(topology))
    before = listing(tmp_path)
    for result in testing.run("topology.json"), testing.run(topology):
        assert result.files("keyed") == {"out.csv": b"line\nfig\n"}
        assert result.files("print") == {"stdout": b'{"line":"fig"}\n' * 2}
    assert listing(tmp_path) == before


def test_files_have_the_folders_that_times_and_fields_name():
    writing = {"path": "hdfs:///logs/%Y/{host}.log", "time": "at", "fields": "host"}
    topology = {"bolts": {"save": {"use": "write", "inputs": ["in"], "with": writing}}}
    result = testing.run(topology, {"in": [{"at": "2024-03-01", "host": "web"}]})
    assert result.files("save") == {"2024/web.log": b"web\n"}


def test_hdfs_is_not_read(examples):
    variables = {"LOG": "hdfs://127.0.0.1:1/log"}
    with pytest.raises(testing.TopologyError, match="a test reads no outside store"):
        testing.run(examples / "levels", variables=variables)
    assert testing.run(examples / "levels", {"log": ["a b c X"]}, variables=variables)["level"]


def test_lookups_find_the_tables_of_the_test():
    users = {"store": "hbase://127.0.0.1:1", "table": "users", "row": "{user}"}
    users |= {"columns": {"INFO": ["age"]}, "types": {"age": "int"}}
    topology = {"bolts": {"who": {"use": "lookup", "inputs": ["in"], "with": users}}}
    inputs, tables = {"in": {"user": ["ann", "bob"]}}, {"users": {"ann": {"INFO:age": 31}}}
    result = testing.run(topology, inputs, tables=tables)
    assert result["who"] == [{"user": "ann", "age": 31}, {"user": "bob", "age": None}]
    assert result.table("users") == tables["users"]
    assert [row["age"] for row in testing.run(topology, inputs)["who"]] == [None, None]


def test_a_function_spout_gives_its_fields_and_is_not_run():
    @topohost.spout(emits={"default": ["n"], "other": ["a", "b"]})
    def source():
        yield 1

    topology = {"spouts": {"in": {"python": source}}}
    assert testing.run(topology)["in"] == [{"n": 1}]
    with testing.start(topology, {"in": [5]}) as test:
        test.send("in", [(6, 7)], stream="other")
    assert (test["in"], test.output("in", "other")) == ([{"n": 5}], [{"a": 6, "b": 7}])


def test_a_file_of_bolts_may_import_the_testing_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "both.py").write_text("from topohost import testing\ndef same(n): return n\n")
    topology = {"bolts": {"it": {"python": "both.py:same", "outputs": "n", "inputs": "in"}}}
    assert testing.run(topology, {"in": [1]})["it"] == [{"n": 1}]


def test_a_plain_program():
    if not shutil.which("sort"):
        pytest.skip("sort is not installed")
    sort = {"script": ["sort"], "inputs": ["in"], "with": {"per": "run"}}
    assert testing.run({"bolts": {"sort": sort}}, {"in": ["b", "a"]})["sort"] == [
        {"line": "a"},
        {"line": "b"},
    ]


def test_sql_writes_nothing_to_its_database(examples, tmp_path):
    url = f"sqlite:{tmp_path}/alerts.db"
    result = testing.run(examples / "mobilelog" / "postgres.json", variables={"POSTGRES": url})
    assert result["alert"] and result["alert"] == result["threshold"]
    assert not (tmp_path / "alerts.db").exists()
