package mount

import (
	"slices"

	"golang.org/x/sys/unix"
)

// isNetworked leaves out FUSE, which is as often local.
func isNetworked(path string) bool {
	const lustre, gpfs = 0x0bd00bd0, 0x47504653
	var disk unix.Statfs_t
	kinds := []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, lustre, gpfs}
	return unix.Statfs(path, &disk) == nil && slices.Contains(kinds, uint32(disk.Type))
}
