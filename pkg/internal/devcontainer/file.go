// Package devcontainer reads devcontainer.json, as https://containers.dev/implementors/json_reference/ describes it.
package devcontainer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// File is a devcontainer.json with its variables put in.
type File struct {
	Image string
	Build Build
	// Dockerfile and Context are older spellings of those in Build.
	Dockerfile, Context string

	DockerComposeFile List
	Service           string
	RunServices       *List // nil means all

	WorkspaceFolder, WorkspaceMount string
	RemoteUser, ContainerUser       string
	// A nil value leaves the variable as it is.
	ContainerEnv, RemoteEnv map[string]*Text

	ForwardPorts, AppPort List
	PortsAttributes       map[string]struct{ Protocol string }

	Mounts              []Mount
	RunArgs             []string
	Privileged          bool
	CapAdd, SecurityOpt []string

	Features map[string]json.RawMessage
	Secrets  map[string]json.RawMessage

	InitializeCommand, OnCreateCommand, UpdateContentCommand Commands
	PostCreateCommand, PostStartCommand, PostAttachCommand   Commands

	// Withheld are the host's variables that the file asks for and that look like secrets. They count as empty.
	Withheld []string `json:"-"`
}

// Build is how the image is built. Its paths are relative to the file's folder.
type Build struct {
	Dockerfile, Context, Target string
	Args                        map[string]Text
	CacheFrom                   List
	Options                     []string
}

// Text is a string, for which a number or a boolean will do.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"[{n`) {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = Text(data)
	return nil
}

// List is a list of Text, for which a single value will do.
type List []string

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var values []Text
	err := json.Unmarshal(data, &values)
	*l = List{}
	for _, value := range values {
		if value != "" {
			*l = append(*l, string(value))
		}
	}
	return err
}

// Commands are programs with their arguments, which run at the same time.
type Commands [][]string

// UnmarshalJSON implements json.Unmarshaler. A string is for the shell, and an object holds several commands.
func (c *Commands) UnmarshalJSON(data []byte) error {
	named := map[string]json.RawMessage{"": data}
	if data[0] == '{' {
		clear(named)
		if err := json.Unmarshal(data, &named); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		var script string
		var words []string
		if json.Unmarshal(named[name], &script) != nil {
			if err := json.Unmarshal(named[name], &words); err != nil {
				return err
			}
		} else if script != "" {
			words = []string{"/bin/sh", "-c", script}
		}
		if len(words) > 0 {
			*c = append(*c, words)
		}
	}
	return nil
}

// Step is one of the lifecycle commands that run in the container.
type Step struct {
	Name     string     `json:"name"`
	Commands [][]string `json:"commands"`
}

// The steps that may go on in the background.
const (
	PostStart  = "postStartCommand"
	PostAttach = "postAttachCommand"
)

// RunsAtEachStart tells a step that follows every start from one that sets the container up once.
func (s Step) RunsAtEachStart() bool { return s.Name == PostStart || s.Name == PostAttach }

// Steps returns the lifecycle commands that run in the container, in their order.
func (f *File) Steps() []Step {
	steps := []Step{
		{"onCreateCommand", f.OnCreateCommand},
		{"updateContentCommand", f.UpdateContentCommand},
		{"postCreateCommand", f.PostCreateCommand},
		{PostStart, f.PostStartCommand},
		{PostAttach, f.PostAttachCommand},
	}
	return slices.DeleteFunc(steps, func(step Step) bool { return len(step.Commands) == 0 })
}

// Host is what a file's variables refer to.
type Host struct {
	Folder string // the repository's
	ID     string
	LookUp func(name string) (string, bool)
	// Allowed are variables that the file may read even though they look like secrets.
	Allowed []string
}

// Parse reads a file's content.
func Parse(content []byte, host Host) (*File, error) {
	document, err := parseDocument(content)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	document.Standardize()
	// The other properties can refer to the folder in the container.
	var place struct{ WorkspaceFolder, WorkspaceMount string }
	_ = json.Unmarshal(document.Pack(), &place) // the decoding below reports what is wrong
	variables := &substitution{host: host}
	variables.containerFolder = cmp.Or(variables.apply(place.WorkspaceFolder), DefaultFolder(host.Folder))
	for value := range document.All() {
		if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			value.Value = hujson.String(variables.apply(literal.String()))
		}
	}
	file := &File{Withheld: slices.Compact(slices.Sorted(slices.Values(variables.withheld)))}
	err = json.Unmarshal(document.Pack(), file)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be of the type %s", cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	}
	file.Build.Dockerfile = cmp.Or(file.Build.Dockerfile, file.Dockerfile)
	file.Build.Context = cmp.Or(file.Build.Context, file.Context)
	return file, err
}

// DefaultFolder returns where a container that is not of a Compose stack has the repository.
func DefaultFolder(repository string) string { return "/workspaces/" + filepath.Base(repository) }

// maxBrackets keeps a file from overflowing the stack, as hujson has no limit on nesting.
const maxBrackets = 10_000

var errTooDeep = fmt.Errorf("it is past the limit of %d brackets", maxBrackets)

func parseDocument(content []byte) (hujson.Value, error) {
	if bytes.Count(content, []byte("["))+bytes.Count(content, []byte("{")) > maxBrackets {
		return hujson.Value{}, errTooDeep
	}
	return hujson.Parse([]byte(cleanText(content)))
}

// cleanText is needed as hujson refuses a byte order mark, a comment that is not UTF-8, and one that has no line end.
func cleanText(content []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	return strings.NewReplacer("\u2028", " ", "\u2029", " ", "\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\ufffd")) + "\n"
}

var reference = regexp.MustCompile(`\$\{(\w+)(?::([^:}]+)(?::([^}]*))?)?\}`)

type substitution struct {
	host            Host
	containerFolder string
	withheld        []string
}

// apply leaves what it does not know, such as a shell's variables, and containerEnv.
func (s *substitution) apply(text string) string {
	return reference.ReplaceAllStringFunc(text, func(whole string) string {
		match := reference.FindStringSubmatch(whole)
		switch match[1] {
		case "localEnv", "env":
			value, isSet := s.host.LookUp(match[2])
			if secret.LooksSecret(match[2]) && !slices.Contains(s.host.Allowed, match[2]) {
				s.withheld, isSet = append(s.withheld, match[2]), false
			}
			if !isSet {
				return match[3]
			}
			return value
		case "localWorkspaceFolder":
			return s.host.Folder
		case "localWorkspaceFolderBasename":
			return filepath.Base(s.host.Folder)
		case "containerWorkspaceFolder":
			return s.containerFolder
		case "containerWorkspaceFolderBasename":
			return path.Base(s.containerFolder)
		case "devcontainerId":
			return s.host.ID
		}
		return whole
	})
}

// WithContainerEnv puts a container's variables into a value of RemoteEnv.
func WithContainerEnv(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(whole string) string {
		if match := reference.FindStringSubmatch(whole); match[1] == "containerEnv" {
			return cmp.Or(variables[match[2]], match[3])
		}
		return whole
	})
}

// ImageUser returns the user that an image's label devcontainer.metadata names, or "".
func ImageUser(labels map[string]string) (user string) {
	var entries []struct{ RemoteUser, ContainerUser string }
	_ = json.Unmarshal([]byte("["+strings.Trim(labels["devcontainer.metadata"], "[] \n")+"]"), &entries)
	for _, entry := range entries {
		user = cmp.Or(entry.RemoteUser, user, entry.ContainerUser)
	}
	return user
}
