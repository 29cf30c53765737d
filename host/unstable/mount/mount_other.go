//go:build !linux

package mount

func isNetworked(string) bool { return false }
