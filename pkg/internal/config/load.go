package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// FileName is the configuration file at the root of the main checkout.
const FileName = "sandbox.yaml"

// MaxSize is the largest file that users may type for us, in bytes.
const MaxSize = 256 << 10

// Load reads the configuration of the checkout at root.
func Load(root string) (Config, error) {
	var found []string
	for _, name := range []string{FileName, "sandbox.yml"} {
		if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
			found = append(found, name)
		}
	}
	var config Config
	switch len(found) {
	case 0:
		return loadSandcastle(root)
	case 1:
		return config, DecodeFile(filepath.Join(root, found[0]), found[0], &config)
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

// ReadFile reads a regular file of at most MaxSize bytes.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(content) > MaxSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d KB; shorten it", MaxSize>>10)
	}
	return content, err
}
