// Package store keeps versioned JSON files, written atomically, and the locks
// that guard them.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// Version is the format of every file that this release writes.
const Version = 1

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the content of file, and false if there is no such file.
func Read[T any](file string) (data T, found bool, err error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return data, false, nil
	} else if err != nil {
		return data, false, err
	}
	var stored envelope[json.RawMessage]
	if err = json.Unmarshal(content, &stored); err == nil {
		if stored.Version > Version {
			return data, false, fmt.Errorf("%s has format %d, from a newer docker sandbox; upgrade this one", file, stored.Version)
		}
		err = json.Unmarshal(stored.Data, &data)
	}
	if err != nil {
		return data, false, fmt.Errorf("%s is damaged (%w); restore it, or delete it and start the sandbox again", file, err)
	}
	return data, true, nil
}

// Write replaces file with data.
func Write[T any](file string, data T) error {
	content, err := json.MarshalIndent(envelope[T]{Version: Version, Data: data}, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(file, append(content, '\n'), 0o600)
}

// WriteFile replaces file atomically, unless it has that content already. A
// file that is left alone stays mounted in the containers that bind it.
func WriteFile(file string, content []byte, mode fs.FileMode) error {
	if present, err := os.ReadFile(file); err == nil && string(present) == string(content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(file, content, mode)
}

// Update changes the content of file under its lock.
func Update[T any](ctx context.Context, file string, change func(*T) error) error {
	unlock, err := Lock(ctx, file+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	data, _, err := Read[T](file)
	if err != nil {
		return err
	}
	if err := change(&data); err != nil {
		return err
	}
	return Write(file, data)
}
