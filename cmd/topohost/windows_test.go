package main

import "testing"

func TestWindows(t *testing.T) { runScripts(t, "testdata/windows", "msgpack") }

func TestWatermarks(t *testing.T) { runScripts(t, "testdata/watermarks", "msgpack") }
