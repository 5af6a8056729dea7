// Package fspath compares and joins paths without reading the file system.
package fspath

import (
	"path/filepath"
)

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	_, ok := Below(dir, path)
	return ok
}

// Below returns path relative to dir, with forward slashes, if it is within dir.
func Below(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// Absolute resolves path, which may have forward slashes, against dir.
func Absolute(dir, path string) string {
	path = filepath.FromSlash(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
