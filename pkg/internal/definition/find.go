package definition

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/devcontainer"
)

var developmentFile = regexp.MustCompile(`^(docker-)?compose[.-](dev|development|local)\.ya?ml$`)

// usualDevContainers are where a repository describes its development container, in order.
var usualDevContainers = []string{".devcontainer/devcontainer.json", ".devcontainer.json"}

// DevContainers returns the repository's devcontainer.json files, relative to root. The first is the one to use.
func DevContainers(root string) []string {
	others, _ := fs.Glob(os.DirFS(root), ".devcontainer/*/devcontainer.json")
	return slices.DeleteFunc(slices.Concat(usualDevContainers, others), func(name string) bool { return !isFile(filepath.Join(root, name)) })
}

// DevContainerStack returns the Compose files that a devcontainer.json names, relative to root.
func DevContainerStack(root, file string) []string {
	return newFileCollector(root, "").devContainerStack(file)
}

func (r *fileCollector) devContainerStack(file string) (stack []string) {
	for _, name := range devcontainer.Stack(r.read(filepath.Join(r.root, file))) {
		stack = append(stack, path.Join(path.Dir(file), name))
	}
	return stack
}

// Stacks returns each set of Compose files at the top of the repository, or of its dev container,
// that could be its development stack, relative to root.
func Stacks(root string) [][]string {
	reader := newFileCollector(root, "")
	stacks := reader.stacksIn(".")
	for _, file := range usualDevContainers {
		stack := reader.devContainerStack(file)
		if len(stack) > 0 && !slices.ContainsFunc(stacks, func(known []string) bool { return slices.Equal(known, stack) }) {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

// stacksIn returns the stacks of one folder, which is relative to the root.
func (r *fileCollector) stacksIn(folder string) (stacks [][]string) {
	usual := UsualFiles(r.root, folder)
	if len(usual) > 0 {
		stacks = append(stacks, usual)
	}
	entries, _ := os.ReadDir(filepath.Join(r.root, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case !developmentFile.MatchString(entry.Name()):
		case len(usual) == 0 || standsAlone(r.read(filepath.Join(r.root, name))):
			stacks = append(stacks, []string{name})
		default:
			stacks = append(stacks, []string{usual[0], name})
		}
	}
	return stacks
}

// UsualFiles returns the files that a plain `docker compose` loads in a folder. Both are relative to root.
func UsualFiles(root, folder string) (files []string) {
	for _, file := range composeFiles(root, filepath.Join(root, folder), config.Config{}, nil, existsAsFile) {
		files = append(files, path.Join(folder, filepath.Base(file)))
	}
	return files
}

// overlayClues is the part of a Compose file that shows whether it leans on another.
type overlayClues struct {
	Include                             yaml.Node
	Volumes, Networks, Secrets, Configs map[string]yaml.Node
	Services                            map[string]struct {
		Image, Build, Extends               yaml.Node
		Volumes, Networks, Secrets, Configs yaml.Node
		Links                               yaml.Node
		DependsOn                           yaml.Node `yaml:"depends_on"`
		NetworkMode                         string    `yaml:"network_mode"`
	}
}

var volumeName = regexp.MustCompile(`^\w[\w.-]+$`)

// standsAlone tells a whole stack from an overlay, which has a service with no image, or uses what it does not declare.
func standsAlone(content []byte) bool {
	var file overlayClues
	if documents, _ := parseBounded(content); len(documents) == 0 || documents[0].Decode(&file) != nil || !file.Include.IsZero() {
		return true
	}
	for _, service := range file.Services {
		build := namesIn(service.Build)
		hasBuild := service.Build.Kind != yaml.MappingNode && !service.Build.IsZero() ||
			slices.ContainsFunc(build, func(key string) bool { return key == "context" || key == "<<" || strings.HasPrefix(key, "dockerfile") })
		if service.Image.IsZero() && !hasBuild && service.Extends.IsZero() {
			return false
		}
		others := slices.Concat(namesIn(service.DependsOn), namesIn(service.Links))
		if other, ok := strings.CutPrefix(service.NetworkMode, types.ServicePrefix); ok {
			others = append(others, other)
		}
		volumes := slices.DeleteFunc(namesIn(service.Volumes), func(name string) bool { return !volumeName.MatchString(name) })
		if !declares(file.Services, others) || !declares(file.Volumes, volumes) || !declares(file.Networks, namesIn(service.Networks)) ||
			!declares(file.Secrets, namesIn(service.Secrets)) || !declares(file.Configs, namesIn(service.Configs)) {
			return false
		}
	}
	return true
}

func declares[V any](declared map[string]V, used []string) bool {
	return !slices.ContainsFunc(used, func(name string) bool {
		_, found := declared[name]
		return !found && name != "default" && name != "<<" && name != "" && !strings.Contains(name, "$")
	})
}

// namesIn returns the keys of a mapping, or what each item of a list refers to.
func namesIn(node yaml.Node) (found []string) {
	for i, item := range node.Content {
		var long struct{ Source string }
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 1:
		case item.Kind == yaml.ScalarNode:
			name, _, _ := strings.Cut(item.Value, ":")
			found = append(found, name)
		case item.Decode(&long) == nil:
			found = append(found, long.Source)
		}
	}
	return found
}

// Limits on the search below the root.
const (
	maxSearchDepth   = 3
	maxSearchFolders = 5000
)

var notSearched = regexp.MustCompile(`^(\..*|node_modules|vendor|target|_build|deps)$`)

// StacksBelow returns the stacks in the repository's folders, the nearest to its root first.
func StacksBelow(root string) (stacks [][]string) {
	reader := newFileCollector(root, "")
	folders := []string{"."}
	for i := 0; i < min(len(folders), maxSearchFolders); i++ {
		entries, _ := os.ReadDir(filepath.Join(root, folders[i]))
		has := func(matches func(string) bool) bool {
			return i > 0 && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return matches(entry.Name()) })
		}
		if has(func(name string) bool { return name == ".git" }) { // another worktree, or a submodule
			continue
		}
		if has(func(name string) bool { return strings.Contains(name, "compose") }) {
			stacks = append(stacks, reader.stacksIn(folders[i])...)
		}
		for _, entry := range entries {
			folder := path.Join(folders[i], entry.Name())
			isSearched := !notSearched.MatchString(entry.Name()) || entry.Name() == ".docker" || entry.Name() == ".dev"
			if entry.IsDir() && isSearched && strings.Count(folder, "/") < maxSearchDepth {
				folders = append(folders, folder)
			}
		}
	}
	return stacks
}

var (
	// helperFolder holds the Compose files of the project at the root.
	helperFolder = regexp.MustCompile(
		`^((\.?docker|compose|\.?dev|development|local|infra|infrastructure|tools|scripts|src/main)(/|$))+$`)
	projectFolder  = regexp.MustCompile(`^((apps|services|packages)/[^/]+|backend|server|api|app)$`)
	forDevelopment = regexp.MustCompile(`(^|[/.-])(dev|development|local)[/.]`)
)

// LikelyStacks picks from StacksBelow those that could be for development. workDir is the user's folder in
// the repository, where Compose would look first. It also returns the folder that Compose is run from.
func LikelyStacks(below [][]string, workDir string) (stacks [][]string, folder string) {
	where := func(keep func(dir string) bool) [][]string {
		return slices.DeleteFunc(slices.Clone(below), func(stack []string) bool { return !keep(path.Dir(stack[0])) })
	}
	for dir := path.Clean(workDir); dir != "." && len(stacks) == 0; dir = path.Dir(dir) {
		stacks = where(func(other string) bool { return other == dir })
	}
	if len(stacks) == 0 {
		stacks = where(helperFolder.MatchString)
	}
	if ofProjects := where(projectFolder.MatchString); len(stacks) == 0 && len(ofProjects) == 1 {
		stacks = ofProjects
	}
	marked := slices.DeleteFunc(slices.Clone(stacks), func(stack []string) bool { return !slices.ContainsFunc(stack, forDevelopment.MatchString) })
	if len(marked) > 0 {
		stacks = marked
	}
	if len(stacks) > 0 && !helperFolder.MatchString(path.Dir(stacks[0][0])) {
		folder = path.Dir(stacks[0][0])
	}
	return stacks, folder
}
