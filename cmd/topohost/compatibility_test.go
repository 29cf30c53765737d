package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each script goes on from the folder of its name, which a release made. If one fails, users' state would too: mend the code.
func TestTheStateOfEveryReleaseCanBeResumed(t *testing.T) {
	folder, err := filepath.Abs("testdata/compatibility")
	must(t, err)
	url, received := startRecorder(t)
	runScripts(t, folder, "msgpack", "FIXTURES="+folder, "RECEIVER="+url, "RECEIVED="+received)
}

// startRecorder serves HTTP, and adds a line to a file for each post: its sender, its number and its body.
func startRecorder(t *testing.T) (url, path string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "received"))
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			fmt.Fprintln(file, r.Header.Get("Topohost-Sender"), r.Header.Get("Topohost-Sequence"), strings.ReplaceAll(string(body), "\n", ""))
		}
	}))
	t.Cleanup(func() { server.Close(); file.Close() })
	return server.URL, file.Name()
}
