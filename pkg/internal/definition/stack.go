package definition

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

var developmentFile = regexp.MustCompile(`^(docker-)?compose[.-](dev|development|local)\.ya?ml$`)

// Stacks returns each set of Compose files that could be the repository's
// development stack, relative to root. COMPOSE_FILE leaves nothing to choose.
func Stacks(root string) (stacks [][]string) {
	reader := newFileCollector(root, "")
	reader.readDotEnv(root)
	if reader.variables[consts.ComposeFilePath] != "" {
		return nil
	}
	add := func(stack []string) {
		isSame := func(known []string) bool { return slices.Equal(known, stack) }
		if len(stack) > 0 && !slices.ContainsFunc(stacks, isSame) {
			stacks = append(stacks, stack)
		}
	}
	var usual []string
	for _, file := range composeFiles(root, config.Config{}, nil, existsAsFile) {
		usual = append(usual, filepath.Base(file))
	}
	add(usual)
	entries, _ := fs.ReadDir(os.DirFS(root), ".")
	for _, entry := range entries {
		if !developmentFile.MatchString(entry.Name()) {
			continue
		}
		if standsAlone(reader.read(filepath.Join(root, entry.Name()))) || len(usual) == 0 {
			add([]string{entry.Name()})
		} else {
			add([]string{usual[0], entry.Name()})
		}
	}
	for _, file := range devcontainerFiles {
		var stack []string
		for _, name := range devcontainerStack(reader.read(filepath.Join(root, file))) {
			stack = append(stack, path.Join(path.Dir(file), name))
		}
		add(stack)
	}
	return stacks
}

// standsAlone tells a whole stack from an override, some of whose services have no image.
func standsAlone(content []byte) bool {
	var file struct {
		Services map[string]struct{ Image, Build, Extends yaml.Node }
	}
	if documents, _ := parseBounded(content); len(documents) == 0 || documents[0].Decode(&file) != nil {
		return true
	}
	for _, service := range file.Services {
		if service.Image.IsZero() && service.Build.IsZero() && service.Extends.IsZero() {
			return false
		}
	}
	return true
}

// composeFiles returns the user's Compose files, as Compose would find them in
// root. Unlike Compose, it never looks in the folders above.
func composeFiles(root string, cfg config.Config, variables types.Mapping, exists func(string) bool) (files []string) {
	if cfg.Compose != nil {
		files = slices.Clone(*cfg.Compose)
	} else if list := variables[consts.ComposeFilePath]; list != "" {
		files = strings.Split(list, cmp.Or(variables[consts.ComposePathSeparator], string(os.PathListSeparator)))
	} else {
		for _, candidates := range [][]string{cli.DefaultFileNames, cli.DefaultOverrideFileNames} {
			at := slices.IndexFunc(candidates, func(name string) bool { return exists(filepath.Join(root, name)) })
			if at < 0 {
				break
			}
			files = append(files, candidates[at])
		}
	}
	for i, file := range files {
		files[i] = fspath.Absolute(root, file)
	}
	return files
}

// OwnStack returns the user's stack under the names that they run it with.
func (m *Model) OwnStack(ctx context.Context) (*types.Project, error) {
	own := &Model{Source: Source{Root: m.Root, Config: m.Config}, Identity: m.Identity, portVariables: m.portVariables}
	own.Name = ""
	return interruptibly(ctx, func() (*types.Project, error) { return own.loadStack(ctx) })
}

// loadStack reads the user's own Compose files. It returns nil if there are none.
func (m *Model) loadStack(ctx context.Context) (*types.Project, error) {
	root, variables := m.snapshotPath(m.Root), m.variables()
	withDotEnv := variables.Clone()
	check := &precheck{root: root}
	if file := filepath.Join(root, ".env"); isFile(file) && check.envFiles(file) == nil {
		// A .env that is not meant for Compose matters only if there is a stack.
		values, _ := dotenv.GetEnvFromFile(variables, []string{file})
		withDotEnv.Merge(values)
	}
	files := composeFiles(root, m.Config, withDotEnv, existsAsFile)
	if len(files) == 0 {
		return nil, nil
	}
	for _, file := range files {
		name, _ := fspath.Below(root, file)
		m.Adopted = append(m.Adopted, name)
		if !existsAsFile(file) {
			return nil, fmt.Errorf("the Compose file %s does not exist; correct `compose` in %s", name, config.FileName)
		}
	}
	dir := filepath.Dir(files[0])
	envFiles := dotEnvFiles(root, files[0], isFile)
	if err := check.envFiles(envFiles...); err != nil {
		return nil, err
	}
	options, err := cli.NewProjectOptions(files, cli.WithWorkingDirectory(dir), cli.WithName(m.Name),
		cli.WithEnv(variables.Values()), cli.WithEnvFiles(envFiles...), cli.WithDotEnv,
		cli.WithDefaultProfiles(), cli.WithoutEnvironmentResolution)
	var stack *types.Project
	if err == nil {
		if err := check.project(files, scope{dir: dir, variables: options.Environment}); err != nil {
			return nil, err
		}
		stack, err = options.LoadProject(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; correct it, or choose other files with `compose` in %s",
			strings.Join(m.Adopted, ", "), err, config.FileName)
	}
	return stack, nil
}

// dotEnvFiles returns the .env beside the first Compose file, and then the root's, which wins.
func dotEnvFiles(root, first string, exists func(string) bool) []string {
	files := slices.Compact([]string{filepath.Join(filepath.Dir(first), ".env"), filepath.Join(root, ".env")})
	return slices.DeleteFunc(files, func(file string) bool { return !exists(file) })
}

// adopt adds the user's stack to the template's services. Where names clash, the user's wins.
func (m *Model) adopt(stack *types.Project) error {
	for name := range stack.Services {
		if slices.Contains(m.Addons, name) {
			return fmt.Errorf("%s has a service %q, and so does the add-on; remove it from `addons` in %s",
				m.Adopted[0], name, config.FileName)
		}
		delete(m.SharedImages, name)
		delete(m.Options, name)
	}
	p := m.Project
	p.Environment, p.DisabledServices = stack.Environment, stack.DisabledServices
	p.Models = stack.Models
	p.Secrets = union(p.Secrets, stack.Secrets)
	p.Configs = union(p.Configs, stack.Configs)
	p.Services = union(p.Services, stack.Services)
	p.Networks = union(p.Networks, stack.Networks)
	p.Volumes = union(p.Volumes, stack.Volumes)
	return nil
}

func union[M ~map[string]V, V any](a, b M) M {
	all := M{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
