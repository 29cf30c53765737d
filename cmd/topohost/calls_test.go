package main

import "testing"

// TestWithLibraries runs the scripts that need large Python packages, in one codec, because those are slow to import.
func TestWithLibraries(t *testing.T) {
	need(t, "a package of python/requirements-dev.txt", "python3", "-c",
		"import importlib.util as u; assert all(map(u.find_spec, ['aiohttp', 'pandas', 'polars', 'sklearn']))")
	runScripts(t, "testdata/libraries", "msgpack", "EXAMPLES="+fromRoot(t, "examples"))
}

func TestClassesOnStorm(t *testing.T) {
	runScripts(t, "testdata/classes_on_storm", "msgpack", "PYTHONPATH="+fromRoot(t, "python"))
}
