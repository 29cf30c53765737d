package main

import (
	"log"
	"os"
	"path/filepath"
)

// The topology runs in a copy of this folder, because it keeps its state beside its file.
func Example() {
	dir, err := os.MkdirTemp("", "embed")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err = os.CopyFS(dir, os.DirFS(".")); err == nil {
		err = run(filepath.Join(dir, "topology.json"))
	}
	if err != nil {
		log.Print(err)
	}
	// Unordered output:
	// {"shelf":1,"title":"1984"}
	// {"shelf":1,"title":"Dracula"}
	// {"shelf":1,"title":"Emma"}
	// {"shelf":2,"title":"Middlemarch"}
	// {"shelf":2,"title":"Persuasion"}
	// {"shelf":3,"title":"Ulysses"}
	// {"shelf":3,"title":"Walden"}
}
