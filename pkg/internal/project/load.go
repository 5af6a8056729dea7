// Package project turns a definition and a branch into a Compose project. Load
// reads the files; Generate is a pure function of what Load returned.
package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Definition is what a sandbox is made from.
type Definition struct {
	Root      string // the main checkout
	Config    config.Config
	Templates string // from Unpack
	// Snapshot, if set, is a folder with a copy of the definition to read instead.
	Snapshot string
}

// Identity is what sets one sandbox apart, and what Compose files can refer to.
type Identity struct {
	ID        string
	Name      string
	Branch    string
	Worktree  string
	NREPLPort int
	Allocated []Port // so far
}

// Model is a loaded definition.
type Model struct {
	Definition
	Identity
	Template      string
	Adopted       []string // the user's Compose files
	project       *types.Project
	options       map[string]serviceOptions // of each service that is the template's
	portVariables types.Mapping             // those that the files use
	addons        []string                  // their services
	images        map[string]string         // tags of the builds that all sandboxes share, by service
}

// extension is the key under which templates give us instructions.
const extension = "x-sandbox"

type serviceOptions struct {
	Provides    map[string]string `mapstructure:"provides"`     // an add-on's addresses, for the other services
	AfterAddons bool              `mapstructure:"after_addons"` // start once the add-ons are healthy
	HostUser    bool              `mapstructure:"host_user"`    // run as the host's user
}

// Load reads the definition's files for one sandbox.
func Load(ctx context.Context, definition Definition, identity Identity) (*Model, error) {
	// Which ports there are is known only after a load, so their variables need two.
	variables := types.Mapping{}
	for _, name := range definition.mentionedPorts() {
		variables[name] = "1"
	}
	m, err := load(ctx, definition, identity, variables)
	if err != nil || len(variables) == 0 {
		return m, err
	}
	variables = types.Mapping{}
	for _, port := range slices.Concat(m.WantedPorts(), identity.Allocated) {
		variables[port.Variable()] = strconv.Itoa(port.Published)
	}
	return load(ctx, definition, identity, variables)
}

func load(ctx context.Context, definition Definition, identity Identity, portVariables types.Mapping) (*Model, error) {
	m := &Model{Definition: definition, Identity: identity, portVariables: portVariables, Template: cmp.Or(definition.Config.Template, Detect(definition.Root))}
	dir, err := templateDir(m.Template, m.source(m.Root), m.Templates)
	if err != nil {
		return nil, err
	}
	stack, err := m.loadStack(ctx)
	if err != nil {
		return nil, err
	}
	files, err := m.templateFiles(dir)
	if err != nil {
		return nil, err
	}
	details := types.ConfigDetails{WorkingDir: dir, ConfigFiles: types.ToConfigFiles(files), Environment: m.variables()}
	m.project, err = loader.LoadWithContext(ctx, details, func(options *loader.Options) {
		options.SetProjectName(m.Name, true)
		// The schema takes longer to compile than the rest of a quick start.
		options.SkipValidation = within(m.Templates, dir)
	})
	if err != nil {
		return nil, fmt.Errorf("template %q: %w", m.Template, err)
	}
	if _, ok := m.project.Services[Workspace]; !ok {
		return nil, fmt.Errorf("template %q has no service named %q; add one that mounts ${WORKTREE_PATH} at %s", m.Template, Workspace, CodeDir)
	}
	if err := m.readOptions(); err != nil {
		return nil, err
	}
	if err := m.nameSharedImages(dir); err != nil {
		return nil, err
	}
	if stack != nil {
		if err := m.adopt(stack); err != nil {
			return nil, err
		}
	}
	if err := m.exclude(); err != nil {
		return nil, err
	}
	return m, m.checkImitated()
}

// variables are what ${...} can refer to. As in Compose, the shell wins over the file.
func (m *Model) variables() types.Mapping {
	variables := types.NewMapping(os.Environ()).Merge(m.Config.Variables)
	maps.Copy(variables, m.portVariables)
	variables["WORKTREE_PATH"] = m.Worktree
	variables["NREPL_HOST_PORT"] = strconv.Itoa(m.NREPLPort)
	variables["FEATURE_NAME"] = m.Branch
	if m.Name != "" {
		variables["COMPOSE_PROJECT_NAME"] = m.Name
	}
	return variables
}

// templateFiles returns the chosen add-ons, then the template, which may override them.
func (m *Model) templateFiles(dir string) ([]string, error) {
	template := filepath.Join(dir, templateFile)
	content, err := os.ReadFile(template)
	if err != nil {
		return nil, err
	}
	var header struct {
		Options struct{ Addons []string } `yaml:"x-sandbox"`
	}
	if err := yaml.Unmarshal(content, &header); err != nil {
		return nil, fmt.Errorf("%s: %w", template, err)
	}
	if len(m.Adopted) == 0 {
		m.addons = header.Options.Addons
	}
	if m.Config.Addons != nil {
		m.addons = *m.Config.Addons
	}
	m.addons = slices.Compact(slices.Sorted(slices.Values(m.addons)))
	var files []string
	for _, addon := range m.addons {
		if !slices.Contains(Addons(), addon) {
			return nil, fmt.Errorf("%s: unknown add-on %q; the add-ons are %s", config.FileName, addon, strings.Join(Addons(), ", "))
		}
		files = append(files, filepath.Join(m.Templates, "addons", addon+".yaml"))
	}
	return append(files, template), nil
}

func (m *Model) readOptions() error {
	m.options = map[string]serviceOptions{}
	for name, service := range m.project.Services {
		var options serviceOptions
		if _, err := service.Extensions.Get(extension, &options); err != nil {
			return fmt.Errorf("service %q: %s: %w", name, extension, err)
		}
		m.options[name] = options
	}
	return nil
}

// nameSharedImages tags each build of the template's own files by its content,
// so that it is built once and not for each branch.
func (m *Model) nameSharedImages(dir string) error {
	m.images = map[string]string{}
	for name, service := range m.project.Services {
		build := service.Build
		if build == nil || !within(m.Templates, build.Context) && (!within(dir, build.Context) || dir == m.source(m.Root)) {
			continue
		}
		content, err := digestTree(os.DirFS(build.Context))
		if err != nil {
			return fmt.Errorf("service %q: build context: %w", name, err)
		}
		parts := []string{content, build.Dockerfile, build.DockerfileInline, build.Target, service.Platform}
		for _, arg := range slices.Sorted(maps.Keys(build.Args)) {
			if value := build.Args[arg]; value != nil {
				parts = append(parts, arg, *value)
			}
		}
		m.images[name] = "docker-sandbox/" + Slug(name, 40) + ":" + Digest(parts...)[:12]
	}
	return nil
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	_, ok := below(dir, path)
	return ok
}

// below returns path relative to dir, with forward slashes, if it is within dir.
func below(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}
