package main

import "testing"

func TestEnvironments(t *testing.T) { runScripts(t, "testdata/environments", "json") }

func TestWatch(t *testing.T) {
	needPrograms(t, "ruby")
	runScripts(t, "testdata/watch", "msgpack")
}

func TestDebug(t *testing.T) {
	for _, codec := range codecs {
		t.Run(codec, func(t *testing.T) { runScripts(t, "testdata/debug", codec) })
	}
}
