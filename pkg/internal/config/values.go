package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Command is a program with its arguments. A single value is a shell command.
type Command []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Command) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*c = Command{"sh", "-c", node.Value + ` "$@"`, "sh"}
		if strings.ContainsAny(node.Value, "\n;|&") {
			(*c)[2] = node.Value // a script has no one place for more arguments
		}
		return nil
	}
	return node.Decode((*[]string)(c))
}

// List is a list of strings, for which a single value will do.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// Env lists variables for the workspace: NAME=value, or NAME for the host's value.
type Env List

// SecretValues returns the values of the variables that are passed by name: the host's, and
// those in started, a container's environment, which may no longer be the host's.
func (e Env) SecretValues(started map[string]string) (values []string) {
	for _, name := range e {
		if !strings.Contains(name, "=") {
			values = append(values, os.Getenv(name), started[name])
		}
	}
	return values
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// IsVariableName reports whether a shell can have a variable of this name.
func IsVariableName(name string) bool { return variableName.MatchString(name) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (e *Env) UnmarshalYAML(node *yaml.Node) error {
	if err := (*List)(e).UnmarshalYAML(node); err != nil {
		return err
	}
	for _, entry := range *e {
		if name, _, _ := strings.Cut(entry, "="); !variableName.MatchString(name) {
			return atLine(node, fmt.Errorf("%q is not a variable's name; write NAME or NAME=value", name))
		}
	}
	return nil
}

// Switch is true or false.
type Switch bool

// IsOn is false for a switch that is not set.
func (s *Switch) IsOn() bool { return s != nil && bool(*s) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Switch) UnmarshalYAML(node *yaml.Node) error {
	unquoted := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}
	if unquoted.Decode((*bool)(s)) != nil {
		return atLine(node, fmt.Errorf("%q is neither true nor false; write one of those", node.Value))
	}
	return nil
}

// Packages are names for a package manager, each perhaps with a version.
type Packages List

var packageName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._:=~@/-]*$`)

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Packages) UnmarshalYAML(node *yaml.Node) error {
	if err := (*List)(p).UnmarshalYAML(node); err != nil {
		return err
	}
	for _, name := range *p {
		if !packageName.MatchString(name) {
			return atLine(node, fmt.Errorf("%q is not a package's name; write a list, such as [jq, imagemagick]", name))
		}
	}
	return nil
}
