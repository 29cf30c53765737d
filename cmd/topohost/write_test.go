package main

import "testing"

func TestWrite(t *testing.T) { runScripts(t, "testdata/write", "msgpack") }
