package main

import "testing"

func TestTransforms(t *testing.T) { runScripts(t, "testdata/transforms", "json") }
