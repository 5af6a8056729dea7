// Package bring copies the user's own set-up into a sandbox's home folder, one way: an agent's
// instructions, skills and settings, and the files that config.yaml names. What was edited inside stays.
//
// Paths are relative to the home folder and have forward slashes, unless they are called the host's.
package bring

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Layout is where one agent keeps the user's set-up.
type Layout struct {
	// Dir is the agent's own folder.
	Dir   string
	Moves []Move
	// Instructions is the file that the agent reads in a sandbox.
	Instructions string
	// InstructionSources are those that it reads on the host, of which the first with any text counts.
	InstructionSources []string
	Folders            []Folder
	Settings           []SettingsFile
	// Seeds has, by path, what a new settings file begins with.
	Seeds map[string]string
	// Plugins is a folder that is never brought, since plugins hold hooks, MCP servers and paths of the host.
	Plugins string
}

// Move is a variable that puts one of the agent's paths elsewhere on the host.
type Move struct {
	Path, Variable string
	Below          string // where Path is, below the variable's folder
}

// Folder is a folder of things of one kind, or a single file.
type Folder struct {
	Path string
	Noun string // for one of the things in it; "" for a file
	// IsHooks means that the agent runs them unasked, so they come only with bring.hooks.
	IsHooks bool
}

// SettingsFile is a file of JSON or TOML, from which only known keys are brought. A key may be a dotted path.
type SettingsFile struct {
	Path string
	// Others are further files on the host whose keys go to Path too. Later ones win.
	Others   []string
	Harmless []string
	Hooks    []string // keys that run programs
	// Variables is the key with the agent's environment, and HarmlessVariable tells which of those may come.
	Variables        string
	HarmlessVariable func(name string) bool
	// HostVariable, if set, tells which of the others have their effect on the host, and so are not missed.
	HostVariable func(name string) bool
	// Servers is the key with the MCP servers, by name.
	Servers string
	// Projects is the key with further Servers for each of the host's folders.
	Projects string
	// FileNames is a key that lists the names of instruction files, and so must have that of Layout.Instructions.
	FileNames string
	// IsState means that the other keys are the agent's own notes, which nobody misses.
	IsState bool
}

// MovedBy returns the variable of a sandbox that makes the agent look elsewhere than in Dir, or "".
func (l Layout) MovedBy(variables map[string]string) string {
	for _, move := range l.Moves {
		dir := variables[move.Variable]
		if move.Path == l.Dir && dir != "" && path.Join(dir, move.Below) != path.Join(names.HomeDir, l.Dir) {
			return move.Variable
		}
	}
	return ""
}

// hostPath returns where the host has one of the agent's paths.
func (l Layout) hostPath(home, name string) string {
	for _, move := range l.Moves {
		rest, found := strings.CutPrefix(name+"/", move.Path+"/")
		if dir := os.Getenv(move.Variable); found && filepath.IsAbs(dir) {
			return filepath.Join(dir, move.Below, rest)
		}
	}
	return filepath.Join(home, name)
}
