//go:build !linux

package component

func isNetworked(string) bool { return false }
