package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// UserFileName is the user's own configuration, which no repository can change.
const UserFileName = "config.yaml"

// DefaultAgent is the agent of a file that names none.
const DefaultAgent = "claude"

// User is that file. Every key is optional.
type User struct {
	// These are defaults for the keys of the same names in Config.
	Agent     Agent  `yaml:"agent"`
	Env       Env    `yaml:"env"`
	Limits    Limits `yaml:"limits"`
	Worktrees string `yaml:"worktrees"`
	Network   struct {
		Hostnames *Switch `yaml:"hostnames"`
	} `yaml:"network"`
	Workspace struct {
		Packages Packages `yaml:"packages"`
	} `yaml:"workspace"`
	Checkpoints Checkpoints `yaml:"checkpoints"`

	// A repository must not be able to ask for these.
	Bring  Bring  `yaml:"bring"`
	Notify Notify `yaml:"notify"`
	Caches Caches `yaml:"caches"`
	Swarm  struct {
		Image string `yaml:"image"` // the worker's
	} `yaml:"swarm"`
	// Certificates are the files of authorities to trust. LoadUser makes their paths absolute.
	Certificates List `yaml:"certificates"`
}

// UserFile returns the path of the user's configuration.
func UserFile() (string, error) {
	dir, err := store.UserDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, UserFileName), nil
}

// LoadUser reads the user's configuration, which need not exist.
func LoadUser() (user User, err error) {
	path, err := UserFile()
	if err != nil {
		return User{}, err
	}
	err = DecodeFile(path, path, &user)
	if key, isRepositorys := misplacedKey[Config](err); isRepositorys {
		return User{}, fmt.Errorf("%s: line %d: %q describes one repository; move it to that repository's %s",
			path, key.line, key.name, FileName)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return User{}, refuseOtherSpelling(path)
	}
	if err != nil {
		return User{}, err
	}
	for n, file := range user.Certificates {
		if user.Certificates[n], err = ResolvePath(filepath.Dir(path), file); err != nil {
			return User{}, err
		}
	}
	return user, nil
}

// refuseOtherSpelling keeps a config.yml, which may say `bring: false`, from being passed over silently.
func refuseOtherSpelling(path string) error {
	other := strings.TrimSuffix(path, ".yaml") + ".yml"
	if _, err := os.Stat(other); err == nil {
		return fmt.Errorf("%s is not read under that name; rename it to %s", other, UserFileName)
	}
	return nil
}

// ResolvePath returns the absolute form of a path that the user typed: relative to dir, or beginning with ~/.
func ResolvePath(dir, path string) (string, error) {
	below, isInHome := strings.CutPrefix(filepath.ToSlash(path), "~/")
	if !isInHome {
		return fspath.Absolute(dir, path), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, below), err
}

// WithDefaults returns c with the user's values for those that it does not set. Lists add up.
func (c Config) WithDefaults(user User) Config {
	c.User = user
	c.Agent = c.Agent.withDefaults(user.Agent)
	c.Env = addNames(c.Env, user.Env)
	c.Limits = Limits{
		CPUs:   cmp.Or(c.Limits.CPUs, user.Limits.CPUs),
		Memory: cmp.Or(c.Limits.Memory, user.Limits.Memory),
		Pids:   cmp.Or(c.Limits.Pids, user.Limits.Pids),
	}
	c.Checkpoints = Checkpoints{
		Data: cmp.Or(c.Checkpoints.Data, user.Checkpoints.Data),
		Keep: cmp.Or(c.Checkpoints.Keep, user.Checkpoints.Keep),
	}
	if c.Worktrees == "" && user.Worktrees != "" {
		c.Worktrees, c.SharesWorktrees = user.Worktrees, true
	}
	c.Network.Hostnames = cmp.Or(c.Network.Hostnames, user.Network.Hostnames)
	c.Workspace.Packages = addNames(c.Workspace.Packages, user.Workspace.Packages)
	return c
}

// addNames returns own, after those of defaults that it lacks. An entry is NAME or NAME=value.
func addNames[L ~[]string](own, defaults L) L {
	nameOf := func(entry string) string {
		name, _, _ := strings.Cut(entry, "=")
		return name
	}
	var all L
	for _, entry := range defaults {
		if !slices.ContainsFunc(own, func(other string) bool { return nameOf(other) == nameOf(entry) }) {
			all = append(all, entry)
		}
	}
	if all == nil {
		return own
	}
	return append(all, own...)
}

// withDefaults keeps each model and version with the agent that its own file names.
func (a Agent) withDefaults(user Agent) Agent {
	chosen, other := a, user
	if a.Name == "" && a.Command == nil {
		chosen.Name, chosen.Command = user.Name, user.Command
	}
	chosen.Signal = cmp.Or(a.Signal, user.Signal)
	if a.kind() == user.kind() {
		chosen.Model, chosen.Version = cmp.Or(a.Model, user.Model), cmp.Or(a.Version, user.Version)
		return chosen
	}
	if chosen.kind() == user.kind() {
		chosen.Model, chosen.Version, other = user.Model, user.Version, a
	}
	if other.Command == nil && other.Model+other.Version != "" {
		chosen.Other = &Agent{Name: other.kind(), Model: other.Model, Version: other.Version}
	}
	return chosen
}

// kind is the agent's name, or "" for a command.
func (a Agent) kind() string {
	if a.Command != nil {
		return ""
	}
	return cmp.Or(a.Name, DefaultAgent)
}
