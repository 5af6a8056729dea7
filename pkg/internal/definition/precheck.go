package definition

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// precheck goes through the files that Compose is about to read, and refuses those
// that it would never finish. Compose has no limits, and no hook before it reads a
// file. All other mistakes are left for Compose to report.
type precheck struct {
	root  string // errors name files relative to it
	count int    // of Compose files, each time that one is read
}

// scope is how one project, the main one or an included one, finds its files.
type scope struct {
	dir       string
	variables types.Mapping
	includers []string // the files that led here
}

func (s scope) path(reference string) string {
	reference, _ = template.SubstituteWithOptions(reference, s.variables.Resolve, template.WithoutLogging)
	return fspath.Absolute(s.dir, reference)
}

// composeReferences is the part of a Compose file that names the files read while loading it.
type composeReferences struct {
	Include  []includeReference
	Services map[string]struct {
		Extends   struct{ File string }
		LabelFile config.List `yaml:"label_file"`
	}
}

type includeReference struct {
	Path             config.List
	ProjectDirectory string      `yaml:"project_directory"`
	EnvFile          config.List `yaml:"env_file"`
}

// UnmarshalYAML implements yaml.Unmarshaler. The short form is a path alone.
func (r *includeReference) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		r.Path = config.List{node.Value}
		return nil
	}
	type longForm includeReference
	return node.Decode((*longForm)(r))
}

// CheckAddedFiles applies a definition's limits to the files that the user gives after ours.
// A stream, such as /dev/stdin, can be read only once, and so is left to Compose.
func CheckAddedFiles(files []string) error {
	if len(files) < 2 {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(files[1:]), func(file string) bool {
		info, err := os.Stat(file)
		return err != nil || !info.Mode().IsRegular()
	})
	dir := filepath.Dir(files[0])
	return (&precheck{root: dir}).project(added, scope{dir: dir, variables: types.NewMapping(os.Environ())})
}

func (p *precheck) refuse(file string, err error) error {
	if err == nil {
		return nil
	}
	if name, ok := fspath.Below(p.root, file); ok {
		file = name
	}
	return fmt.Errorf("%s: %w", file, err)
}

func (p *precheck) project(files []string, in scope) error {
	for _, file := range files {
		if slices.Contains(in.includers, file) {
			includer := filepath.Base(in.includers[len(in.includers)-1])
			return p.refuse(file, fmt.Errorf("it includes itself, through %s; remove that `include`", includer))
		}
		documents, err := p.read(file)
		if err != nil {
			return err
		}
		if err := p.services(documents, in, map[string]bool{}); err != nil {
			return err
		}
		inFile := in
		inFile.includers = append(slices.Clone(in.includers), file)
		for _, document := range documents {
			for _, include := range document.Include {
				if err := p.include(include, inFile); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *precheck) read(file string) ([]composeReferences, error) {
	p.count++
	if p.count > maxFiles {
		return nil, p.refuse(file, fmt.Errorf(
			"counting each `include` and `extends`, the project is past the limit of %d files; use fewer", maxFiles))
	}
	content, err := readBounded(file)
	if err != nil {
		return nil, p.refuse(file, err)
	}
	nodes, err := parseBounded(content)
	documents := make([]composeReferences, len(nodes))
	for i, node := range nodes {
		_ = node.Decode(&documents[i]) // it skips values of another shape, such as `extends: NAME`
	}
	return documents, p.refuse(file, err)
}

func (p *precheck) include(include includeReference, in scope) error {
	var files, envFiles []string
	for _, path := range include.Path {
		files = append(files, in.path(path))
	}
	if len(files) == 0 {
		return nil
	}
	dir := filepath.Dir(files[0])
	if include.ProjectDirectory != "" {
		dir = in.path(include.ProjectDirectory)
	}
	for _, path := range include.EnvFile {
		envFiles = append(envFiles, in.path(path))
	}
	if len(envFiles) == 0 {
		envFiles = []string{filepath.Join(dir, ".env")}
	}
	if err := p.envFiles(envFiles...); err != nil {
		return err
	}
	values, _ := dotenv.GetEnvFromFile(in.variables, envFiles)
	return p.project(files, scope{dir: dir, variables: in.variables.Clone().Merge(values), includers: in.includers})
}

// services checks their label files, and the files that they extend and that are not done yet.
func (p *precheck) services(documents []composeReferences, in scope, done map[string]bool) error {
	for _, document := range documents {
		for _, service := range document.Services {
			for _, path := range service.LabelFile {
				if err := p.envFiles(in.path(path)); err != nil {
					return err
				}
			}
			file := in.path(service.Extends.File)
			if service.Extends.File == "" || done[file] {
				continue
			}
			done[file] = true
			extended, err := p.read(file)
			if err != nil {
				return err
			}
			if err := p.services(extended, scope{dir: filepath.Dir(file), variables: in.variables}, done); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *precheck) envFiles(files ...string) error {
	for _, file := range files {
		content, err := readBounded(file)
		if err == nil {
			err = checkExpansion(content)
		}
		if err != nil {
			return p.refuse(file, err)
		}
	}
	return nil
}

// serviceEnvFiles checks the env files of a project that was loaded without reading them.
func (p *precheck) serviceEnvFiles(project *types.Project) error {
	var files []string
	for _, service := range project.Services {
		for _, file := range service.EnvFiles {
			files = append(files, file.Path)
		}
	}
	slices.Sort(files)
	return p.envFiles(slices.Compact(files)...)
}

// Limits on what is read of a definition, which a sandbox may have written.
const (
	maxFileSize = 4 << 20
	maxFiles    = 1000
)

var composeLimit = config.SizeLimit{Depth: 100, Values: 200_000}

// readBounded returns a file's content, unless reading it might never end. A file
// that cannot be read has none, since Compose knows whether that is an error.
func readBounded(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil || info.IsDir() || isNullDevice(info):
		return nil, nil
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file; replace the pipe or device with one")
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("the file is larger than the limit of %d MB; shorten it", maxFileSize>>20)
	}
	return readRegular(os.DirFS(filepath.Dir(path)), filepath.Base(path)), nil
}

// isNullDevice recognises /dev/null, which is a common way to name no env file.
func isNullDevice(info os.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

// parseBounded returns the documents of a Compose file that is within composeLimit.
// It stops at a syntax error, which Compose reports.
func parseBounded(content []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for document := new(yaml.Node); decoder.Decode(document) == nil; document = new(yaml.Node) {
		documents = append(documents, document)
	}
	if err := composeLimit.Check(documents...); err != nil {
		return nil, err
	}
	return documents, nil
}

// assignmentOrReference matches the NAME= that starts a line of an env file, or a $NAME.
var assignmentOrReference = regexp.MustCompile(`(?m)^[ \t\x{feff}]*(?:export\s+)?([\w.-]+)\s*[=:]|\$\{?(\w+)`)

// checkExpansion refuses an env file whose variables repeat each other past
// maxFileSize. It adds up their lengths, since expanding them would fill the memory.
func checkExpansion(content []byte) error {
	lengths := map[string]int{}
	name, length, total, position := "", 0, 0, 0
	for _, match := range assignmentOrReference.FindAllSubmatchIndex(content, -1) {
		length += match[0] - position
		position = match[1]
		if isAssignment := match[2] >= 0; isAssignment {
			lengths[name] = max(lengths[name], length)
			name, length = string(content[match[2]:match[3]]), 0
			continue
		}
		added := lengths[string(content[match[4]:match[5]])]
		length += added
		total += added
		if total > maxFileSize {
			return fmt.Errorf("line %d: with its variables expanded, the file is past the limit of %d MB; "+
				"use fewer variables in its values",
				bytes.Count(content[:position], []byte("\n"))+1, maxFileSize>>20)
		}
	}
	return nil
}
