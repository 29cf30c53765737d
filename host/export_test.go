package host

import "github.com/cockroachdb/pebble/v2/vfs"

// OnDisk returns the options with the store on another file system.
func (o RunOptions) OnDisk(disk vfs.FS) RunOptions {
	o.disk = disk
	return o
}
