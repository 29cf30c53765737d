package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const (
	spoutWiring = `"source->stream->grouping": {}, "source->stream->fields": {}, "stream->outputfields": {"default": ["n"]}`
	syncMessage = `{"command": "sync"}`
)

func boltWiring(inputs, outputs string) string {
	return `"source->stream->grouping": {"up": {"default": {"type": "SHUFFLE"}}},
		"source->stream->fields": {"up": {"default": ` + inputs + `, "unread": ["other"]}},
		"stream->outputfields": {"default": ` + outputs + `, "jobs": ["job"]}`
}

func delivery(values string) string {
	return `{"id": "-69", "comp": "up", "stream": "default", "task": 2, "tuple": ` + values + `}`
}

func anchored(values string) string {
	return `{"command": "emit", "stream": "default", "anchors": ["-69"], "need_task_ids": false, "tuple": ` + values + `}`
}

const acked, failed = `{"command": "ack", "id": "-69"}`, `{"command": "fail", "id": "-69"}`

func forEachSDK(t *testing.T, serializers []string, test func(t *testing.T, s sdk, serializer string)) {
	for _, s := range sdks {
		for _, serializer := range serializers {
			t.Run(s.name+"/"+serializer, func(t *testing.T) { t.Parallel(); test(t, s, serializer) })
		}
	}
}

func TestABoltOnStorm(t *testing.T) {
	forEachSDK(t, codecs, func(t *testing.T, s sdk, serializer string) {
		d := startOnStorm(t, s, serializer, boltWiring(`["text"]`, `["word", "length"]`), "words", `{"with": {"shortest": "2"}}`)
		d.send(delivery(`["a 李子 end"]`))
		d.expect(anchored(`["李子", 2]`), anchored(`["end", 3]`), acked)

		d.send(`[4, 7]`) // Task IDs that nobody asked for.
		d.send(`{"id": "1", "comp": null, "stream": "__heartbeat", "task": -1, "tuple": []}`)
		d.expect(syncMessage)
		d.send(`{"id": "2", "comp": "__system", "stream": "__tick", "task": -1, "tuple": [5]}`)
		d.expect(`{"command": "emit", "stream": "default", "anchors": [], "need_task_ids": false, "tuple": ["tick", 1]}`,
			`{"command": "ack", "id": "2"}`)

		d.send(delivery(`["direct"]`))
		d.expect(`{"command": "emit", "stream": "jobs", "task": 10, "anchors": ["-69"], "need_task_ids": false, "tuple": ["direct"]}`, acked)

		d.send(delivery(`["lost reject"]`))
		d.expectMatch(`"error".*rejected .*lost reject.*: a bad word"`)
		d.expect(acked)

		d.send(delivery(`["once retry"]`))
		waiting := `{"command": "log", "level": 3, "msg": "waiting: it is down"}`
		d.expect(waiting, waiting, anchored(`["once", 4]`), anchored(`["retry", 5]`), acked)

		causes := map[string]string{
			"raise": `out of order`, "wide": `3 value\(s\) for the 2 field`, "nowhere": `but its streams are`, "huge": `beyond 64 bits`,
		}
		if serializer == "json" {
			causes["nan"], causes["bytes"], causes["key"] = "cannot carry NaN", "cannot carry bytes", "cannot carry the map key 1"
		}
		for word, cause := range causes {
			d.send(delivery(`["lost ` + word + `"]`))
			d.expectMatch(`"error".*failed .*lost ` + word + `.*` + cause)
			d.expect(failed)
		}
		if status := d.hangUp(); status != 0 || !strings.Contains(d.stderr.String(), "printing is safe") {
			t.Errorf("exit status %d\n%s", status, &d.stderr)
		}
	})
}

func TestValuesSurviveOnStorm(t *testing.T) {
	forEachSDK(t, codecs, func(t *testing.T, s sdk, serializer string) {
		d := startOnStorm(t, s, serializer, boltWiring(`["v"]`, `["v"]`), "same")
		for _, value := range []string{
			`"\nend\n\r\u0000\ud83d\ude42\u2028"`, `-9223372036854775808`, `18446744073709551615`, `1.0`, `0.30000000000000004`,
			`null`, `[{"a": [false, null]}]`, strings.Repeat("[", 100) + strings.Repeat("]", 100), `"` + strings.Repeat("é", 5<<20) + `"`,
		} {
			d.send(delivery("[" + value + "]"))
			d.expect(anchored("["+value+"]"), acked)
		}
	})
}

func TestAFilterOnStorm(t *testing.T) {
	forEachSDK(t, []string{"json"}, func(t *testing.T, s sdk, serializer string) {
		wiring := strings.Replace(boltWiring(`["user", "Total Count"]`, `["user", "Total Count"]`), `, "jobs": ["job"]`, "", 1)
		d := startOnStorm(t, s, serializer, wiring, "large", `{"keep": "*", "args": {"n": "Total Count"}, "with": {"limit": "2"}}`)
		d.send(delivery(`["u1", "2"]`))
		d.expect(acked)
		d.send(delivery(`["u2", " 3"]`))
		d.expect(anchored(`["u2", " 3"]`), acked)
		d.send(delivery(`["u3", "many"]`))
		d.expectMatch(`rejected .*Total Count.*many.* is not a whole number`)
		d.expect(acked)
	})
}

func TestAMistakeOnStormStopsTheStart(t *testing.T) {
	bolt := boltWiring(`["a", "b"]`, `["word", "length"]`)
	forEachSDK(t, []string{"json"}, func(t *testing.T, s sdk, serializer string) {
		for _, mistake := range []struct{ wiring, function, settings, want string }{
			{bolt, "wrods", `{}`, `Did you mean .words.`},
			{bolt, "words", `{}`, `nothing provides parameter .line.; the fields are`},
			{bolt, "words", `{"args": {"line": "c"}}`, `"args" names .c., but the fields are`},
			{bolt, "words", `{"with": {"longest": 1}}`, `has no parameter .longest.`},
			{bolt, "words", `{"args": {"line": "a"}, "with": {"shortest": "x"}}`, `.shortest. cannot take its option`},
			{bolt, "words", `{"keep": ["a"]}`, `its declared fields must start with those`},
			{bolt, "words", `{"whit": {}}`, `the settings are JSON such as`},
			{spoutWiring, "words", `{}`, `is a bolt, but the component has no inputs`},
		} {
			d := launchOnStorm(t, s, serializer, mistake.wiring, mistake.function, mistake.settings)
			if status := d.hangUp(); status != 1 || !regexp.MustCompile(mistake.want).Match(d.stderr.Bytes()) {
				t.Errorf("%s %s: exit status %d, want 1 and %s\n%s", mistake.function, mistake.settings, status, mistake.want, &d.stderr)
			}
		}
	})
}

func (d *stormDriver) command(name, id string) {
	d.Helper()
	d.send(fmt.Sprintf(`{"command": %q, "id": %q}`, name, id))
}

// awaitTurns sends next until the spout has said n things.
func (d *stormDriver) awaitTurns(n int) (said []string) {
	d.Helper()
	eventually(func() bool {
		d.command("next", "")
		for message := d.receive(); message != d.sorted(syncMessage); message = d.receive() {
			if said = append(said, message); strings.Contains(message, "the spout failed") {
				break
			}
		}
		return len(said) >= n
	})
	return said
}

func TestASpoutOnStorm(t *testing.T) {
	const b = `{"command":"emit","id":"2","need_task_ids":false,"stream":"default","tuple":["b"]}`
	forEachSDK(t, codecs, func(t *testing.T, s sdk, serializer string) {
		d := startOnStorm(t, s, serializer, spoutWiring, "blocks")
		d.command("activate", "")
		d.expect(syncMessage)
		if said := d.awaitTurns(2); len(said) != 2 || said[1] != b {
			t.Fatalf("it emitted %q", said)
		}
		for _, turn := range [][2]string{{"ack", "1"}, {"fail", "1"}, {"deactivate", ""}, {"fail", "2"}, {"unknown", ""}, {"activate", ""}} {
			d.command(turn[0], turn[1])
			d.expect(syncMessage)
		}
		if said := d.awaitTurns(1); len(said) != 1 || said[0] != b {
			t.Fatalf("it replayed %q", said)
		}
		if status := d.hangUp(); status != 0 {
			t.Errorf("exit status %d\n%s", status, &d.stderr)
		}
	})
}

func TestHowASpoutOnStormEnds(t *testing.T) {
	forEachSDK(t, []string{"json"}, func(t *testing.T, s sdk, serializer string) {
		d := startOnStorm(t, s, serializer, spoutWiring, "endless")
		d.awaitTurns(300)
		if status := d.hangUp(); status != 0 || d.stderr.String() != "cleaned up\n" {
			t.Errorf("exit status %d\n%s", status, &d.stderr)
		}
		d = startOnStorm(t, s, serializer, spoutWiring, "breaks")
		said := d.awaitTurns(2)
		if status := d.hangUp(); status != 1 || !strings.Contains(said[0], `["a"]`) || !strings.Contains(said[1], "no source") {
			t.Errorf("exit status %d after %q", status, said)
		}
	})
}
