package definition

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Load reads the definition's files for one sandbox.
func Load(ctx context.Context, source Source, identity Identity) (*Model, error) {
	return interruptibly(ctx, func() (*Model, error) { return loadWithPorts(ctx, source, identity) })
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
				err = fmt.Errorf("loading failed, as Compose crashed on a value of the wrong type (%v); "+
					"check each `extends` and `include`", crash)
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
		return nil, fmt.Errorf("the definition did not load within %v; Compose follows every path through "+
			"`depends_on`, so remove dependencies that others imply", loadLimit)
	}
}

func loadWithPorts(ctx context.Context, source Source, identity Identity) (*Model, error) {
	// The ports are known only after a load. If the files use their variables, load once
	// with placeholders, and again with the real values.
	files := ReadFiles(InSnapshot(source.Snapshot, source.Root), "", source.Choices)
	variables := types.Mapping{}
	for _, name := range files.mentions(portVariable) {
		variables[name] = "1"
	}
	usesPWD := len(files.mentions(pwdVariable)) > 0
	m, err := load(ctx, source, identity, variables, usesPWD)
	if err != nil || len(variables) == 0 {
		return m, err
	}
	variables = types.Mapping{}
	for _, port := range slices.Concat(m.WantedPorts(), identity.Allocated) {
		variables[port.Variable()] = strconv.Itoa(port.Published)
	}
	return load(ctx, source, identity, variables, usesPWD)
}

func load(ctx context.Context, source Source, identity Identity, portVariables types.Mapping, usesPWD bool) (*Model, error) {
	m := &Model{Source: source, Identity: identity, portVariables: portVariables, Template: source.TemplateName()}
	stack, err := m.loadStack(ctx)
	if err != nil {
		return nil, err
	}
	if stack != nil && usesPWD {
		m.followWorkingFolder(stack)
	}
	m.readDevContainer(stack)
	dir, err := templateDir(m.Template, m.snapshotPath(m.Root), m.Templates)
	if err != nil {
		return nil, err
	}
	if m.Project, err = m.loadTemplate(ctx, dir); err != nil {
		return nil, err
	}
	if _, ok := m.Project.Services[names.Workspace]; !ok {
		return nil, fmt.Errorf("template %q has no service named %q; add one that mounts ${WORKTREE_PATH} at %s",
			m.Template, names.Workspace, names.CodeDir)
	}
	if fspath.Within(m.Templates, dir) {
		m.addBuildFolders()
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
	if err := m.checkServiceLists(); err != nil {
		return nil, err
	}
	m.addOptionalServices()
	m.applyDevContainer()
	if err := m.exclude(); err != nil {
		return nil, err
	}
	m.applyDefaultPlatform()
	check := &precheck{root: m.snapshotPath(m.Root)}
	if err := check.serviceEnvFiles(m.Project); err != nil {
		return nil, err
	}
	return m, m.checkWorkspaceService()
}

func (m *Model) loadTemplate(ctx context.Context, dir string) (*types.Project, error) {
	builtIn := fspath.Within(m.Templates, dir)
	variables := m.variables()
	check := &precheck{root: m.snapshotPath(m.Root)}
	if !builtIn {
		files := []string{filepath.Join(dir, templateFile)}
		if err := check.project(files, scope{dir: dir, variables: variables}); err != nil {
			return nil, err
		}
	}
	files, err := m.templateFiles(dir)
	if err != nil {
		return nil, err
	}
	withVersions := variables.Clone()
	if builtIn {
		for _, overlay := range m.Needs.Overlays {
			files = append(files, filepath.Join(m.Templates, overlay))
		}
		for name, image := range m.Needs.Images {
			withVersions[name] = cmp.Or(variables[name], image)
		}
		m.Notices = append(m.Notices, m.Needs.Notices...)
	}
	details := types.ConfigDetails{WorkingDir: dir, ConfigFiles: types.ToConfigFiles(files), Environment: withVersions}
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
		return nil, m.explainTemplateError(err)
	}
	template.Environment = variables // the repository's version of Node is not for our own containers
	return template, nil
}

// addBuildFolders gives the workspace a volume for each folder that its tools build in.
func (m *Model) addBuildFolders() {
	workspace := m.Project.Services[names.Workspace]
	isAt := func(folder string) func(types.ServiceVolumeConfig) bool {
		return func(mount types.ServiceVolumeConfig) bool { return mount.Target == path.Join(names.CodeDir, folder) }
	}
	for _, folder := range m.Needs.Tracked {
		workspace.Volumes = slices.DeleteFunc(workspace.Volumes, isAt(folder))
	}
	for _, folder := range m.Needs.Folders {
		if slices.ContainsFunc(workspace.Volumes, isAt(folder)) {
			continue
		}
		key := names.VolumeKey("built", folder)
		m.Project.Volumes = Union(m.Project.Volumes, types.Volumes{key: {}})
		workspace.Volumes = append(workspace.Volumes, types.ServiceVolumeConfig{
			Type: types.VolumeTypeVolume, Source: key, Target: path.Join(names.CodeDir, folder), Volume: &types.ServiceVolumeVolume{NoCopy: true},
		})
	}
	m.Project.Services[names.Workspace] = workspace
}

// variables are what ${...} can refer to. As in Compose, the shell wins over the file.
func (m *Model) variables() types.Mapping {
	variables := m.Choices.variables(m.snapshotPath(m.Root), m.Config)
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
		m.Addons = header.Options.Addons
	}
	if m.Config.Addons != nil {
		m.Addons = *m.Config.Addons
	}
	m.Addons = slices.Compact(slices.Sorted(slices.Values(m.Addons)))
	var files []string
	for _, addon := range m.Addons {
		if !slices.Contains(Addons(), addon) {
			return nil, fmt.Errorf("%s: unknown add-on %q; the add-ons are %s",
				config.FileName, addon, strings.Join(Addons(), ", "))
		}
		files = append(files, filepath.Join(m.Templates, "addons", addon+".yaml"))
	}
	return append(files, template), nil
}

var (
	portVariable = regexp.MustCompile(`\$\{?(SANDBOX_PORT_\w+)`)
	pwdVariable  = regexp.MustCompile(`\$\{?(PWD)\b`)
)

// mentions returns the variables that the files use, of those that a pattern's first group matches.
func (f Files) mentions(pattern *regexp.Regexp) (variables []string) {
	for _, content := range f {
		for _, match := range pattern.FindAllSubmatch(content, -1) {
			variables = append(variables, string(match[1]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(variables)))
}

func (m *Model) readOptions() error {
	m.Options = map[string]ServiceOptions{}
	for name, service := range m.Project.Services {
		var options ServiceOptions
		if _, err := service.Extensions.Get(Extension, &options); err != nil {
			return fmt.Errorf("service %q: %s: %w", name, Extension, err)
		}
		m.Options[name] = options
	}
	return nil
}

// nameSharedImages tags each build of the template's own files by its content,
// so that it is built once and not for each branch.
func (m *Model) nameSharedImages(dir string) error {
	m.SharedImages = map[string]string{}
	// A template at the top of the repository would claim every build as its own.
	hasOwnFolder := dir != m.snapshotPath(m.Root)
	for name, service := range m.Project.Services {
		build := service.Build
		if build == nil {
			continue
		}
		inTemplate := fspath.Within(m.Templates, build.Context) || hasOwnFolder && fspath.Within(dir, build.Context)
		if !inTemplate {
			continue
		}
		content, err := DigestTree(os.DirFS(build.Context))
		if err != nil {
			return fmt.Errorf("service %q: build context: %w", name, err)
		}
		parts := []string{content, build.Dockerfile, build.DockerfileInline, build.Target, service.Platform}
		for _, arg := range slices.Sorted(maps.Keys(build.Args)) {
			if value := build.Args[arg]; value != nil {
				parts = append(parts, arg, *value)
			}
		}
		m.SharedImages[name] = "docker-sandbox/" + names.Slug(name, 40) + ":" + names.Digest(parts...)[:12]
	}
	return nil
}

// applyDefaultPlatform writes DOCKER_DEFAULT_PLATFORM into each service that is built, so that a
// later build without the variable makes the same image. A shared image has a tag for each platform.
func (m *Model) applyDefaultPlatform() {
	platform := m.Project.Environment[names.PlatformVariable]
	for name, service := range m.Project.Services {
		if platform == "" || service.Build == nil || service.Platform != "" {
			continue
		}
		service.Platform = platform
		m.Project.Services[name] = service
		if image, shared := m.SharedImages[name]; shared {
			m.SharedImages[name] = names.ImageFor(image, platform)
		}
	}
}
