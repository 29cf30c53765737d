package csvcell_test

import (
	"testing"

	"github.com/topohost/topohost/host/unstable/csvcell"
)

func TestACellIsQuotedOnlyIfItMustBe(t *testing.T) {
	for cell, want := range map[string]string{
		"": "", " a,b! ": " a,b! ", "a;b": `"a;b"`, `5" ""x`: `"5"" """"x"`, "a\nb": "\"a\nb\"", "a\r": "\"a\r\"",
	} {
		if got := csvcell.Append([]byte("x;"), []byte(cell), ';'); string(got) != "x;"+want {
			t.Errorf("%q: got %q, want %q after x;", cell, got, want)
		}
	}
}
