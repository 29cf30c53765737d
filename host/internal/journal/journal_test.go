package journal

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/component"
)

func TestChatterPushesOutNeitherErrorsNorOtherComponents(t *testing.T) {
	var j Journal
	log := j.Keep(slog.New(slog.DiscardHandler))
	quiet, chatty := log.With("component", `spout "quiet"`), log.With("component", `bolt "a \"b\"[1]"[2]`)
	quiet.Info("once")
	chatty.Warn("it died", component.Failure())
	for range 2 * ringEntries[logged] {
		chatty.Error("noise")
	}
	if kept := j.Logs("", 0); len(kept) != 1+ringEntries[logged] || kept[0].Message != "once" || kept[0].Task != nil {
		t.Errorf("%d messages, the first %+v", len(kept), kept[0])
	}
	if kept := j.Errors(`a "b"[1]`, 0); len(kept) != 1+ringEntries[reported] || kept[0].Message != "it died" || *kept[0].Task != 2 {
		t.Errorf("%d errors, the first %+v", len(kept), kept[0])
	}
}

func TestLongMessagesKeepBothEndsInBoundedMemory(t *testing.T) {
	var j Journal
	log := j.Keep(slog.New(slog.DiscardHandler))
	for range 100 {
		log.Info("first" + strings.Repeat("é", maxMessageBytes) + "last")
	}
	size := 0
	for _, entry := range j.Logs("", 0) {
		if size += len(entry.Message); !strings.HasPrefix(entry.Message, "firsté") || !strings.HasSuffix(entry.Message, "élast") {
			t.Fatalf("an end is lost: %.20s", entry.Message)
		}
	}
	if size > ringBytes || size < ringBytes/2 {
		t.Errorf("%d bytes are kept", size)
	}
}
