package config

import (
	"fmt"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// Bring says which of the user's own files are copied into sandboxes.
type Bring struct {
	Agent *Switch   `yaml:"agent"` // instructions, skills, commands, subagents and harmless settings
	MCP   List      `yaml:"mcp"`   // servers, by name
	Hooks Switch    `yaml:"hooks"` // the agent's
	Files HomeFiles `yaml:"files"`
}

// AgentSetup reports whether the agent's set-up comes along, as it does by default.
func (b Bring) AgentSetup() bool { return b.Agent == nil || b.Agent.IsOn() }

// UnmarshalYAML implements yaml.Unmarshaler. A single value is that of Agent, so false brings nothing.
func (b *Bring) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*b = Bring{Agent: new(Switch)}
		return b.Agent.UnmarshalYAML(node)
	}
	type keys Bring
	return node.Decode((*keys)(b))
}

// HomeFiles are files and folders, relative to the user's home folder and with forward slashes.
type HomeFiles List

// UnmarshalYAML implements yaml.Unmarshaler.
func (f *HomeFiles) UnmarshalYAML(node *yaml.Node) error {
	if err := (*List)(f).UnmarshalYAML(node); err != nil {
		return err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	for n, typed := range *f {
		path, err := ResolvePath(home, typed)
		if err != nil {
			return err
		}
		below, isInHome := fspath.Below(home, path)
		if !isInHome || below == "." || typed == "~" {
			return atLine(node, fmt.Errorf(`"bring.files": %q is not below your home folder; `+
				"name a file or a folder there, such as ~/.inputrc", filepath.ToSlash(typed)))
		}
		(*f)[n] = below
	}
	return nil
}
