package main

import (
	"strings"
	"testing"
)

func needRuby(t *testing.T, codec string) {
	t.Helper()
	if needPrograms(t, "ruby"); codec == "msgpack" {
		need(t, "the Ruby gem msgpack", "ruby", "-r", "msgpack", "-e", "")
	}
}

func TestRuby(t *testing.T) {
	for _, codec := range codecs {
		t.Run(codec, func(t *testing.T) {
			needRuby(t, codec)
			runScripts(t, "testdata/ruby", codec)
		})
	}
}

const rubyCrashBolts = `
Topohost.bolt :parse, emits: %w[user at]
def parse(line, line_number)
  sleep 0.01 if (line_number % 100).zero? # So that there is time for many kills, however fast the machine.
  raise Topohost::Reject, "no comma" unless line.include?(",")

  line.split(",")
end

def busy(count) = count > 2
`

func TestKillsChangeNothingInRuby(t *testing.T) {
	for seed, codec := range codecs {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			needRuby(t, codec)
			p := newProject(t, codec)
			p.write("topology.json", strings.ReplaceAll(crashTopology, `"python": "bolts.py`, `"ruby": "bolts.rb`))
			p.write("bolts.rb", rubyCrashBolts)
			killUntilFinished(p, seed)
		})
	}
}

// TestCrossings has scripts that use both languages, and choose their own codecs.
func TestCrossings(t *testing.T) {
	needRuby(t, "msgpack")
	runScripts(t, "testdata/crossing", "msgpack")
}
