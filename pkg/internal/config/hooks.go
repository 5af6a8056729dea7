package config

import "go.yaml.in/yaml/v3"

// Hooks are shell commands that run at points in a sandbox's life.
type Hooks struct {
	PostSyncIn Hook `yaml:"postSyncIn"`
	PostCreate Hook `yaml:"postCreate"`
}

// Hook is a shell command. A single value is one for the workspace.
type Hook struct {
	Run     string `yaml:"run"`
	Service string `yaml:"service"`
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Hook) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*h = Hook{Run: node.Value}
		return nil
	}
	type keys Hook
	return node.Decode((*keys)(h))
}
