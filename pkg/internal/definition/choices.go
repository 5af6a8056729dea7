package definition

import (
	"os"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Choices is what was found or chosen when a sandbox was made. The sandbox keeps it, whatever
// comes into the repository later, except where sandbox.yaml says otherwise.
type Choices struct {
	Template string `json:"template" yaml:"template"`
	// Compose are the user's Compose files. It is nil while sandbox.yaml or COMPOSE_FILE names them.
	Compose []string `json:"compose" yaml:"compose"`
	// Folder is where in the repository the user runs Compose, or "" for its root.
	Folder string `json:"folder,omitempty" yaml:"folder,omitempty"`
	// DevContainer is the devcontainer.json that defines the workspace, or "".
	DevContainer string `json:"devcontainer,omitempty" yaml:"devcontainer,omitempty"`
	// Variables are those of selectingVariables that came from the shell or from an answer.
	Variables map[string]string `json:"variables,omitempty" yaml:"variables,omitempty"`
	// Hostname is the label of the sandbox's name below localhost, or "".
	Hostname string `json:"hostname,omitempty" yaml:"hostname,omitempty"`
}

const envFilesVariable = "COMPOSE_ENV_FILES"

// selectingVariables decide which files and services Compose loads.
var selectingVariables = []string{
	consts.ComposeFilePath, consts.ComposePathSeparator, consts.ComposeProfiles, envFilesVariable, consts.ComposeDisableDefaultEnvFile,
}

// WithShell returns the choices with the shell's selecting variables, so that a start from another shell runs the same stack.
func (c Choices) WithShell() Choices {
	for _, name := range selectingVariables {
		if value, isSet := os.LookupEnv(name); isSet {
			c = c.With(name, value)
		}
	}
	return c
}

// With returns the choices with one more of Variables.
func (c Choices) With(name, value string) Choices {
	c.Variables = Union(c.Variables, map[string]string{name: value})
	return c
}

// variables returns what ${...} can refer to, before any env file is read. As in Compose, the shell wins.
func (c Choices) variables(root string, cfg config.Config) types.Mapping {
	variables := types.NewMapping(os.Environ()).Merge(cfg.Variables).Merge(c.Variables)
	variables["PWD"] = c.folderIn(root)
	return variables
}

func (c Choices) folderIn(root string) string {
	return filepath.Join(root, filepath.FromSlash(c.Folder))
}

// NamesFiles reports whether sandbox.yaml or COMPOSE_FILE leaves no Compose files to choose.
func (c Choices) NamesFiles(root string, cfg config.Config) bool {
	reader := newFileCollector(root, "")
	reader.variables = c.variables(root, cfg)
	reader.readProjectEnv(c.folderIn(root))
	return cfg.Compose != nil || reader.variables[consts.ComposeFilePath] != ""
}

// ChoicesOf returns those that a generated project was made with. One of the first release has none.
func ChoicesOf(generated *types.Project) *Choices {
	var choices Choices
	if found, err := generated.Extensions.Get(Extension, &choices); !found || err != nil {
		return nil
	}
	return &choices
}
