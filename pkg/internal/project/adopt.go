package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// composeFiles returns the user's Compose files, as Compose would find them in
// root. Unlike Compose, it never looks in the folders above.
func composeFiles(root string, cfg config.Config, variables types.Mapping, exists func(string) bool) (files []string) {
	if cfg.Compose != nil {
		files = slices.Clone(*cfg.Compose)
	} else if list := variables[consts.ComposeFilePath]; list != "" {
		files = strings.Split(list, cmp.Or(variables[consts.ComposePathSeparator], string(os.PathListSeparator)))
	} else {
		for _, names := range [][]string{cli.DefaultFileNames, cli.DefaultOverrideFileNames} {
			at := slices.IndexFunc(names, func(name string) bool { return exists(filepath.Join(root, name)) })
			if at < 0 {
				break
			}
			files = append(files, names[at])
		}
	}
	for i, file := range files {
		files[i] = absolute(root, file)
	}
	return files
}

// OwnStack returns the user's stack under the names that they run it with.
func (m *Model) OwnStack(ctx context.Context) (*types.Project, error) {
	own := &Model{Definition: Definition{Root: m.Root, Config: m.Config}, Identity: m.Identity, portVariables: m.portVariables}
	own.Name = ""
	return interruptibly(ctx, func() (*types.Project, error) { return own.loadStack(ctx) })
}

// loadStack reads the user's own Compose files. It returns nil if there are none.
func (m *Model) loadStack(ctx context.Context) (*types.Project, error) {
	root, variables := m.source(m.Root), m.variables()
	withDotEnv, check := variables.Clone(), &precheck{root: root}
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
		name, _ := below(root, file)
		if m.Adopted = append(m.Adopted, name); !existsAsFile(file) {
			return nil, fmt.Errorf("the Compose file %s does not exist; correct `compose` in %s", name, config.FileName)
		}
	}
	dir, envFiles := filepath.Dir(files[0]), dotEnvFiles(root, files[0], isFile)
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
		return nil, fmt.Errorf("%s: %w; correct it, or choose other files with `compose` in %s", strings.Join(m.Adopted, ", "), err, config.FileName)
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
		if slices.Contains(m.addons, name) {
			return fmt.Errorf("%s has a service %q, and so does the add-on; remove it from `addons` in %s", m.Adopted[0], name, config.FileName)
		}
		delete(m.images, name)
		delete(m.options, name)
	}
	p := m.project
	p.Environment, p.DisabledServices = stack.Environment, stack.DisabledServices
	p.Secrets, p.Configs, p.Models = union(p.Secrets, stack.Secrets), union(p.Configs, stack.Configs), stack.Models
	p.Services, p.Networks, p.Volumes = union(p.Services, stack.Services), union(p.Networks, stack.Networks), union(p.Volumes, stack.Volumes)
	return nil
}

func union[M ~map[string]V, V any](a, b M) M {
	all := M{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
