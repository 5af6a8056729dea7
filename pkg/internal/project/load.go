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
	"time"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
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
	Allocated []names.Port // so far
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

// Load reads the definition's files for one sandbox.
func Load(ctx context.Context, definition Definition, identity Identity) (*Model, error) {
	return interruptibly(ctx, func() (*Model, error) { return loadWithPorts(ctx, definition, identity) })
}

// loadLimit is for a definition that is within the other limits and still keeps Compose busy.
const loadLimit = 20 * time.Second

// interruptibly returns when load does, ctx ends or time runs out. Compose's loader never looks
// at its context, so it is left to finish alone; it only reads.
func interruptibly[T any](ctx context.Context, load func() (*T, error)) (*T, error) {
	var loaded *T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			// The loader follows `extends` and `include` before it has checked their types.
			if crash := recover(); crash != nil {
				err = fmt.Errorf("loading failed, as Compose crashed on a value of the wrong type (%v); check each `extends` and `include`", crash)
			}
			done <- err
		}()
		loaded, err = load()
	}()
	select {
	case err := <-done:
		return loaded, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(loadLimit):
		return nil, fmt.Errorf("the definition did not load within %v; Compose follows every path through `depends_on`, so remove dependencies that others imply", loadLimit)
	}
}

func loadWithPorts(ctx context.Context, definition Definition, identity Identity) (*Model, error) {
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
	if m.project, err = m.loadTemplate(ctx, dir); err != nil {
		return nil, err
	}
	if _, ok := m.project.Services[names.Workspace]; !ok {
		return nil, fmt.Errorf("template %q has no service named %q; add one that mounts ${WORKTREE_PATH} at %s", m.Template, names.Workspace, names.CodeDir)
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
	if err := (&precheck{root: m.source(m.Root)}).serviceEnvFiles(m.project); err != nil {
		return nil, err
	}
	return m, m.checkImitated()
}

func (m *Model) loadTemplate(ctx context.Context, dir string) (*types.Project, error) {
	builtIn, variables, check := within(m.Templates, dir), m.variables(), &precheck{root: m.source(m.Root)}
	if !builtIn {
		if err := check.project([]string{filepath.Join(dir, templateFile)}, scope{dir: dir, variables: variables}); err != nil {
			return nil, err
		}
	}
	files, err := m.templateFiles(dir)
	if err != nil {
		return nil, err
	}
	details := types.ConfigDetails{WorkingDir: dir, ConfigFiles: types.ToConfigFiles(files), Environment: variables}
	template, err := loader.LoadWithContext(ctx, details, func(options *loader.Options) {
		options.SetProjectName(m.Name, true)
		// The schema takes longer to compile than the rest of a quick start.
		options.SkipValidation = builtIn
		options.SkipResolveEnvironment = true // until its env files are checked
	})
	if err == nil {
		err = check.serviceEnvFiles(template)
	}
	if err == nil {
		template, err = template.WithServicesEnvironmentResolved(false)
	}
	if err != nil {
		return nil, fmt.Errorf("template %q: %w", m.Template, err)
	}
	return template, nil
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
