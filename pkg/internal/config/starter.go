package config

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

const starterText = `# Settings for docker sandbox. Every key is optional.
# To see what they give, run: docker sandbox config BRANCH

# One of %s, or a folder.
%s

# More services, from: %s.
# addons: [postgres]

# Variables for the workspace and the agent. A bare name takes the host's value.
# env: [NPM_TOKEN, DEBUG=1]

# Commands for the workspace: when code arrives, and once the services are first ready.
%s
`

// Starter is a first sandbox.yaml, which explains itself.
type Starter struct {
	Template string
	// KeepsDevContainer leaves Template in a comment, so that a dev container goes on defining the workspace.
	KeepsDevContainer bool
	PostSyncIn        Hook

	// Templates and Addons are the built-in ones, for the comments.
	Templates, Addons []string
}

// Create writes the file at path, and fails if there is one.
func (s Starter) Create(path string) error {
	hooks := "# hooks:\n#   postSyncIn: make deps\n#   postCreate: make seed"
	if s.PostSyncIn.Run != "" {
		hooks = "hooks:\n  postSyncIn:" + s.PostSyncIn.asYAML() + "\n  # postCreate: make seed"
	}
	template := "template: " + s.Template
	if s.KeepsDevContainer {
		template = "# It would take the place of your dev container.\n# " + template
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, starterText, strings.Join(s.Templates, ", "), template, strings.Join(s.Addons, ", "), hooks)
	return errors.Join(err, file.Close())
}

// asYAML returns what follows the hook's key.
func (h Hook) asYAML() string {
	if len(h.Inputs) == 0 {
		return " " + strconv.Quote(h.Run)
	}
	var inputs []string
	for _, input := range h.Inputs {
		inputs = append(inputs, strconv.Quote(input))
	}
	return "\n    run: " + strconv.Quote(h.Run) +
		"\n    # While these are the same, the hook is skipped, and a new sandbox gets a copy of its result." +
		"\n    inputs: [" + strings.Join(inputs, ", ") + "]"
}
