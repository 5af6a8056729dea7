package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// FileName is the configuration file at the root of the main checkout.
const FileName = "sandbox.yaml"

// maxSize is the largest file that users may type for us, in bytes.
const maxSize = 256 << 10

// FileNames returns FileName and its other spelling.
func FileNames() []string { return []string{FileName, "sandbox.yml"} }

// Present returns those of FileNames that the checkout at root has.
func Present(root string) []string {
	return slices.DeleteFunc(FileNames(), func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name))
		return err != nil
	})
}

// Load reads the configuration of the checkout at root, with the user's defaults.
// After a fault in the user's file, it still returns the repository's own values.
func Load(root string) (Config, error) {
	config, err := loadRepository(root)
	if err != nil {
		return config, err
	}
	user, err := LoadUser()
	if err != nil {
		return config, err
	}
	return config.WithDefaults(user), nil
}

func loadRepository(root string) (config Config, err error) {
	switch present := Present(root); len(present) {
	case 0:
		return loadSandcastle(root)
	case 1:
		err = DecodeFile(filepath.Join(root, present[0]), present[0], &config)
		if key, isUsers := misplacedKey[User](err); isUsers {
			path, _ := UserFile()
			err = fmt.Errorf("%s: line %d: a repository cannot ask for %q; remove it here, and set it in your own %s",
				present[0], key.line, key.name, cmp.Or(path, UserFileName))
		}
		return config, err
	}
	return config, errors.New("both sandbox.yaml and sandbox.yml exist; remove one")
}

func loadSandcastle(root string) (Config, error) {
	const name = ".sandcastle.json"
	content, err := ReadFile(filepath.Join(root, name))
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return Config{}, nil
	}
	var file struct {
		PostSyncIn string `json:"postSyncIn"`
	}
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil {
		return Config{}, fmt.Errorf(`%s: %w; it should read {"postSyncIn": "COMMAND"}`, name, err)
	}
	return Config{Hooks: Hooks{PostSyncIn: Hook{Run: file.PostSyncIn}}}, nil
}

// ReadFile reads a regular file of at most maxSize bytes.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d KB; shorten it", maxSize>>10)
	}
	return content, err
}
