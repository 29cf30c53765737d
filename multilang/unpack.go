package multilang

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// unpack returns a folder that holds sdk. It is kept in the user's cache, under a
// name that changes with its content, so that the interpreter can cache its bytecode.
func unpack(sdk fs.FS, name string) (string, error) {
	digest := sha256.New()
	err := fs.WalkDir(sdk, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = fs.ReadFile(sdk, path)
			digest.Write(append([]byte(path+"\x00"), content...))
		}
		return err
	})
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "topohost"); err != nil || os.MkdirAll(cache, 0o700) != nil {
		// Services often have no home. A fresh folder cannot have been prepared by another user.
		if cache, err = os.MkdirTemp("", "topohost-"); err != nil {
			return "", err
		}
	}
	folder := filepath.Join(cache, fmt.Sprintf("%s-%x", name, digest.Sum(nil)[:8]))
	if isCopyOf(os.DirFS(folder), sdk) {
		return folder, nil
	}
	return folder, copyAtomically(folder, sdk)
}

// isCopyOf notices files that a cache cleaner has removed or a power cut has emptied.
func isCopyOf(folder, sdk fs.FS) bool {
	return fs.WalkDir(sdk, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		want, _ := entry.Info()
		if got, err := fs.Stat(folder, path); err != nil || got.Size() != want.Size() {
			return fs.ErrNotExist
		}
		return nil
	}) == nil
}

// copyAtomically renames each file into place, so hosts that start together never see half of one.
func copyAtomically(folder string, sdk fs.FS) error {
	staging, err := os.MkdirTemp(filepath.Dir(folder), "staging-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := os.CopyFS(staging, sdk); err != nil {
		return err
	}
	return fs.WalkDir(sdk, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(folder, path), 0o700)
		}
		return os.Rename(filepath.Join(staging, path), filepath.Join(folder, path))
	})
}
