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

// Why a file cannot be read.
var (
	ErrDamaged = errors.New("damaged")
	ErrNewer   = errors.New("from a newer docker sandbox")
)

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
			return data, false, fmt.Errorf("%s has format %d, %w; upgrade this one", file, stored.Version, ErrNewer)
		}
		err = json.Unmarshal(stored.Data, &data)
	}
	if err != nil {
		var none T
		return none, false, fmt.Errorf("%s is %w (%w); restore it, or move it away and run this again", file, ErrDamaged, err)
	}
	return data, true, nil
}

// AsideSuffix ends the name of a file that was set aside.
const AsideSuffix = ".damaged"

// SetAside renames a file that cannot be used, and returns a sentence that says so.
func SetAside(file string) (notice string, err error) {
	aside := file + AsideSuffix
	return fmt.Sprintf("%s could not be read, and is kept as %s", file, filepath.Base(aside)), os.Rename(file, aside)
}

// ReadOrSetAside is Read for a file that can be done without. A damaged one is
// set aside and counts as missing, and warn is told.
func ReadOrSetAside[T any](file string, warn func(notice string)) (data T, found bool, err error) {
	if data, found, err = Read[T](file); !errors.Is(err, ErrDamaged) {
		return data, found, err
	}
	notice, err := SetAside(file)
	if err == nil {
		warn(notice)
	} else if errors.Is(err, fs.ErrNotExist) { // another command was quicker
		err = nil
	}
	return data, false, err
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

// WriteOnce makes a file that containers mount, in a folder that only the user can enter.
// It never replaces the file, not even when another command makes it at the same moment.
func WriteOnce(file string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	unlock, err := Lock(context.Background(), filepath.Dir(file)+".lock") // held only for one small write
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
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
