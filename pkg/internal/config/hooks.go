package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Hooks are shell commands that run at points in a sandbox's life.
type Hooks struct {
	PostSyncIn Hook `yaml:"postSyncIn"`
	PostCreate Hook `yaml:"postCreate"`
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Hooks) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return atLine(node, errors.New(`"hooks" takes keys with values`))
	}
	type keys Hooks
	if err := node.Decode((*keys)(h)); err != nil {
		return err
	}
	if len(h.PostCreate.Inputs) > 0 {
		return atLine(node, errors.New("postCreate runs once in each sandbox, so it takes no inputs; "+
			"remove them, or move the command to postSyncIn"))
	}
	return nil
}

// Hook is a shell command. A single value is one for the workspace.
type Hook struct {
	Run     string `yaml:"run"`
	Service string `yaml:"service"`
	Inputs  Inputs `yaml:"inputs"`
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Hook) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*h = Hook{Run: node.Value}
		return nil
	}
	type keys Hook
	if err := node.Decode((*keys)(h)); err != nil {
		return err
	}
	if h.Run == "" && len(h.Inputs) > 0 {
		return atLine(node, errors.New("this hook has inputs and no command; add one under `run`"))
	}
	return nil
}

// Inputs are the files that decide a hook's result: paths and patterns, from the repository's root.
type Inputs List

const maxInputs = 100

// UnmarshalYAML implements yaml.Unmarshaler.
func (i *Inputs) UnmarshalYAML(node *yaml.Node) error {
	if err := (*List)(i).UnmarshalYAML(node); err != nil {
		return err
	}
	if len(*i) > maxInputs {
		return atLine(node, fmt.Errorf(`a hook has at most %d inputs; name a folder, or a pattern such as "**/package.json"`, maxInputs))
	}
	for n, input := range *i {
		(*i)[n] = path.Clean(input)
		if input == "" || !fs.ValidPath((*i)[n]) || strings.ContainsAny(input, "\x00\n\\") {
			return atLine(node, fmt.Errorf("input %q is not a path in the repository; "+
				"write it from the root and with forward slashes, as in web/package-lock.json", input))
		}
	}
	return nil
}
