package definition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// composeFiles returns the user's Compose files, as Compose would find them in
// folder. Unlike Compose, it never looks in the folders above.
func composeFiles(root, folder string, cfg config.Config, variables types.Mapping, exists func(string) bool) (files []string) {
	if cfg.Compose != nil {
		files, folder = slices.Clone(*cfg.Compose), root
	} else if list := variables[consts.ComposeFilePath]; list != "" {
		files = strings.Split(list, cmp.Or(variables[consts.ComposePathSeparator], string(os.PathListSeparator)))
	} else {
		for _, candidates := range [][]string{cli.DefaultFileNames, cli.DefaultOverrideFileNames} {
			at := slices.IndexFunc(candidates, func(name string) bool { return exists(filepath.Join(folder, name)) })
			if at < 0 {
				break
			}
			files = append(files, candidates[at])
		}
	}
	for i, file := range files {
		files[i] = fspath.Absolute(folder, file)
	}
	return files
}

// OwnStack returns the user's stack under the names that they run it with.
func (m *Model) OwnStack(ctx context.Context) (*types.Project, error) {
	own := &Model{Source: m.Source, Identity: m.Identity, portVariables: m.portVariables}
	own.Name, own.Snapshot = "", ""
	return interruptibly(ctx, func() (*types.Project, error) { return own.loadStack(ctx) })
}

// MissingFileError is a Compose file that the definition names and that is not there.
type MissingFileError struct{ Name string }

func (e *MissingFileError) Error() string {
	return fmt.Sprintf("the Compose file %s does not exist; restore it, or name the right files under `compose` in %s", e.Name, config.FileName)
}

// loadStack reads the user's own Compose files. It returns nil if there are none.
func (m *Model) loadStack(ctx context.Context) (*types.Project, error) {
	root, variables := m.snapshotPath(m.Root), m.variables()
	folder := m.Choices.folderIn(root)
	withDotEnv := variables.Clone()
	check := &precheck{root: root}
	if files := projectEnvFiles(variables, folder, folder); check.envFiles(files...) == nil {
		// A .env that is not meant for Compose matters only if there is a stack.
		values, _ := dotenv.GetEnvFromFile(variables, files)
		withDotEnv.Merge(values)
	}
	files := composeFiles(root, folder, m.Config, withDotEnv, existsAsFile)
	if len(files) == 0 {
		return nil, nil
	}
	for _, file := range files {
		name, _ := fspath.Below(root, file)
		m.Adopted = append(m.Adopted, name)
		if !existsAsFile(file) {
			return nil, &MissingFileError{Name: name}
		}
	}
	dir := filepath.Dir(files[0])
	if m.Choices.Compose != nil { // as with `docker compose --file`
		m.EnvFiles = projectEnvFiles(variables, folder, folder, dir)
	} else { // as with COMPOSE_FILE
		m.EnvFiles = projectEnvFiles(variables, folder, dir, folder)
	}
	if err := check.envFiles(m.EnvFiles...); err != nil {
		return nil, err
	}
	useEnvFiles := func(options *cli.ProjectOptions) error {
		options.EnvFiles = m.EnvFiles
		return nil
	}
	options, err := cli.NewProjectOptions(files, cli.WithWorkingDirectory(dir), cli.WithName(m.Name),
		cli.WithEnv(variables.Values()), useEnvFiles, cli.WithDotEnv,
		cli.WithDefaultProfiles(), cli.WithoutEnvironmentResolution)
	var stack *types.Project
	if err == nil {
		if err := check.project(files, scope{dir: dir, variables: options.Environment}); err != nil {
			return nil, err
		}
		stack, err = options.LoadProject(ctx)
	}
	if err != nil {
		return nil, m.explainLoadError(err)
	}
	return stack, nil
}

func (m *Model) explainLoadError(err error) error {
	advice := cmp.Or(unknownStackKeyAdvice(err), "correct it, or choose other files with `compose` in "+config.FileName)
	if _, missing := errors.AsType[*template.MissingRequiredError](err); missing {
		advice = cmp.Or(m.exampleAdvice(filepath.Join(m.Choices.folderIn(m.Root), ".env")), "set it in .env, or under `variables` in "+config.FileName)
	}
	return fmt.Errorf("%s: %w; %s", strings.Join(m.Adopted, ", "), err, advice)
}

// exampleAdvice says how to make an env file that is missing from the example beside it, or returns "".
func (m *Model) exampleAdvice(file string) string {
	for _, suffix := range []string{".example", ".sample", ".template", ".dist"} {
		if name, _ := fspath.Below(m.Root, file); !isFile(file) && isFile(file+suffix) {
			return fmt.Sprintf("copy %s to %s in the main checkout, and fill it in", name+suffix, name)
		}
	}
	return ""
}

// projectEnvFiles returns the files that give values to ${...}: those of COMPOSE_ENV_FILES, which are relative
// to folder, or else the .env of each of dirs. The last wins.
func projectEnvFiles(variables types.Mapping, folder string, dirs ...string) (files []string) {
	return slices.DeleteFunc(possibleEnvFiles(variables, folder, dirs...), func(file string) bool {
		return variables[envFilesVariable] == "" && !isFile(file)
	})
}

func possibleEnvFiles(variables types.Mapping, folder string, dirs ...string) (files []string) {
	for name := range strings.FieldsFuncSeq(variables[envFilesVariable], func(r rune) bool { return r == ',' }) {
		files = append(files, fspath.Absolute(folder, name))
	}
	if disabled, _ := strconv.ParseBool(variables[consts.ComposeDisableDefaultEnvFile]); disabled || len(files) > 0 {
		return files
	}
	for _, dir := range slices.Compact(dirs) {
		files = append(files, filepath.Join(dir, ".env"))
	}
	return files
}

// followWorkingFolder points the values that ${PWD} has given at the worktree. The files were
// loaded with the main checkout's, since a sandbox can write to the worktree.
func (m *Model) followWorkingFolder(stack *types.Project) {
	from, to := m.Choices.folderIn(m.snapshotPath(m.Root)), m.Choices.folderIn(m.Worktree)
	follow := strings.NewReplacer(m.Worktree, m.Worktree, from, to).Replace
	for _, services := range []types.Services{stack.Services, stack.DisabledServices} {
		for name, service := range services {
			for _, value := range service.Environment {
				if value != nil {
					*value = follow(*value)
				}
			}
			for i, volume := range service.Volumes {
				service.Volumes[i].Target = follow(volume.Target)
			}
			for _, words := range [][]string{service.Command, service.Entrypoint} {
				for i, word := range words {
					words[i] = follow(word)
				}
			}
			service.WorkingDir = follow(service.WorkingDir)
			services[name] = service
		}
	}
}

// adopt adds the user's stack to the template's services. Where names clash, the user's wins.
func (m *Model) adopt(stack *types.Project) error {
	if err := m.checkSomeServiceRuns(stack); err != nil {
		return err
	}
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
	p.Secrets = Union(p.Secrets, stack.Secrets)
	p.Configs = Union(p.Configs, stack.Configs)
	p.Services = Union(p.Services, stack.Services)
	p.Networks = Union(p.Networks, stack.Networks)
	p.Volumes = Union(p.Volumes, stack.Volumes)
	return nil
}

// Union returns a new map with the entries of both. Where a key is in both, b wins.
func Union[M ~map[string]V, V any](a, b M) M {
	all := M{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
