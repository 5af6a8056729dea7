package config

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/mattn/go-shellwords"
	"go.yaml.in/yaml/v3"
)

// Notify is how the user learns that an agent needs them: not at all if it is nil,
// by a desktop notification if it is empty, and otherwise by this program and its arguments.
type Notify []string

// UnmarshalYAML implements yaml.Unmarshaler. A single value is split into words, with no shell.
func (n *Notify) UnmarshalYAML(node *yaml.Node) (err error) {
	var on bool
	switch {
	case node.Kind != yaml.ScalarNode:
		err = node.Decode((*[]string)(n))
	case node.Decode(&on) == nil || node.Value == "true" || node.Value == "false":
		if on || node.Value == "true" {
			*n = Notify{}
		}
		return nil
	default:
		*n, err = splitCommand(node.Value)
	}
	if err == nil && (len(*n) == 0 || (*n)[0] == "") {
		err = errors.New("it names no program")
	}
	if err != nil {
		return atLine(node, fmt.Errorf(`"notify": %w; write true, a program with its arguments, or [sh, -c, SCRIPT]`, err))
	}
	return nil
}

func splitCommand(line string) ([]string, error) {
	if runtime.GOOS == "windows" {
		line = strings.ReplaceAll(line, `\`, "/") // the parser would take it for an escape
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(line)
	if err == nil && parser.Position >= 0 {
		err = errors.New("no shell runs it, so it can have no pipe, redirection or second command")
	}
	return words, err
}
