package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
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
	return absolute(s.dir, reference)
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
	if name, ok := below(p.root, file); ok {
		file = name
	}
	return fmt.Errorf("%s: %w", file, err)
}

func (p *precheck) project(files []string, in scope) error {
	for _, file := range files {
		if slices.Contains(in.includers, file) {
			return p.refuse(file, fmt.Errorf("it includes itself, through %s; remove that `include`", filepath.Base(in.includers[len(in.includers)-1])))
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
	if p.count++; p.count > maxFiles {
		return nil, p.refuse(file, fmt.Errorf("counting each `include` and `extends`, the project is past the limit of %d files; use fewer", maxFiles))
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
