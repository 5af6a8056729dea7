// Package config reads sandbox.yaml, and the user's own config.yaml.
package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Config is sandbox.yaml. Every key is optional.
type Config struct {
	Template  string            `yaml:"template"`
	Addons    *List             `yaml:"addons"`  // nil means the template's own
	Compose   *List             `yaml:"compose"` // nil means discovered
	Exclude   List              `yaml:"exclude"`
	Share     List              `yaml:"share"`
	Variables map[string]string `yaml:"variables"`
	Base      string            `yaml:"base"`
	Worktrees string            `yaml:"worktrees"`
	Workspace Workspace         `yaml:"workspace"`
	Env       Env               `yaml:"env"`
	Hooks     Hooks             `yaml:"hooks"`
	Agent     Agent             `yaml:"agent"`
	Forge     Forge             `yaml:"forge"`
	Check     Check             `yaml:"check"`
	Network   Network           `yaml:"network"`
	Limits    Limits            `yaml:"limits"`

	Checkpoints Checkpoints `yaml:"checkpoints"`

	// User is the user's own file, once WithDefaults has applied it.
	User User `yaml:"-"`
	// SharesWorktrees means that Worktrees is the user's default, which other repositories have too.
	SharesWorktrees bool `yaml:"-"`
}

// Workspace describes the service in which shells, hooks and sync run.
type Workspace struct {
	Mode    Mode   `yaml:"mode"`
	Image   string `yaml:"image"`
	Service string `yaml:"service"` // the one to be like
	Ports   Ports  `yaml:"ports"`   // of apps that are started in it

	Packages Packages `yaml:"packages"` // from the image's own package manager
	Setup    string   `yaml:"setup"`    // a shell command, which root runs when the image is built
}

// Agent chooses the coding agent.
type Agent struct {
	Name    string  `yaml:"name"`
	Version string  `yaml:"version"` // of its npm package
	Model   string  `yaml:"model"`
	Command Command `yaml:"command"` // any other program, in place of Name
	Signal  string  `yaml:"signal"`

	// Other is the model and version of a second agent, when the repository and the user chose different ones.
	Other *Agent `yaml:"-"`
}

// Forge says where issues and pull requests are. Unset keys are detected from the remote.
type Forge struct {
	Type string `yaml:"type"` // github, gitlab or gitea
	URL  string `yaml:"url"`
	Repo string `yaml:"repo"` // owner/name
	Bots List   `yaml:"bots"` // whose reviews the agent may read
}

// Check says how scenarios pair with changes.
type Check struct {
	Layout Layout `yaml:"layout"`
	Watch  List   `yaml:"watch"`

	// For the skills layout.
	Prefix     string `yaml:"prefix"`     // the plugin's name
	Variable   string `yaml:"variable"`   // keeps manage-sandbox.sh from asking
	ClosestE2E string `yaml:"closestE2E"` // the hint for changes in src/
}

// Layout is how a repository keeps its scenarios. The zero Layout is the native one.
type Layout string

// SkillsLayout is that of a repository with claude/skills/ and scripts/sandbox/.
const SkillsLayout Layout = "skills"

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *Layout) UnmarshalYAML(node *yaml.Node) error {
	if *l = Layout(node.Value); *l != "native" && *l != SkillsLayout {
		return atLine(node, fmt.Errorf("unknown layout %q; use native or skills", node.Value))
	}
	return nil
}

// Mode says how the code gets into a sandbox. The zero Mode is "not chosen".
type Mode string

// The modes.
const (
	Mount Mode = "mount"
	Copy  Mode = "copy"
)

// UnmarshalYAML implements yaml.Unmarshaler.
func (m *Mode) UnmarshalYAML(node *yaml.Node) error {
	if *m = Mode(node.Value); *m != "" && *m != Mount && *m != Copy {
		return atLine(node, fmt.Errorf("unknown mode %q; use mount or copy", node.Value))
	}
	return nil
}
