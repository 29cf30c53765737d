// Package durable makes the names of files outlast a power cut.
package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

type folder interface {
	io.Closer
	Sync() error
}

// SyncFolder makes the names in a folder durable. open is os.Open, or the OpenDir of one of Pebble's disks.
func SyncFolder[F folder](open func(path string) (F, error), path string) error {
	opened, err := open(path)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

// MakeFolder is os.MkdirAll, but syncs the names that it adds, or a power cut could take a folder away with its synced files.
func MakeFolder(path string, mode fs.FileMode) error {
	path = filepath.Clean(path)
	existing := path
	for _, err := os.Stat(existing); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	err := os.MkdirAll(path, mode)
	for ; path != existing && err == nil; path = filepath.Dir(path) {
		err = SyncFolder(os.Open, filepath.Dir(path))
	}
	return err
}
