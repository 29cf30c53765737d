// Package ui serves the web UI. Its files hold no data: the page gets all that it shows from the API,
// at relative URLs, so it also works behind a path prefix.
package ui

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed index.html assets
var files embed.FS

// policy leaves the page no way to turn text into markup or code, nor to reach another origin.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Route adds the page and its files.
func Route(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, request *http.Request) { serve(w, request, "index.html") })
	mux.HandleFunc("GET /assets/", func(w http.ResponseWriter, request *http.Request) {
		serve(w, request, strings.TrimPrefix(request.URL.Path, "/"))
	})
}

func serve(w http.ResponseWriter, request *http.Request, name string) {
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache") // The next host at this address may be another release.
	http.ServeFileFS(w, request, files, name)
}
