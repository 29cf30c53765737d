// Package durable makes the names of files outlast a power cut.
package durable

import (
	"errors"
	"io"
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
