package definition

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/devcontainer"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Files is the content of a definition, by each file's path in the main checkout.
// A nil content is a file that would count if it existed.
type Files map[string][]byte

// Digests hashes each file that exists.
func (f Files) Digests() map[string]string {
	digests := map[string]string{}
	for path, content := range f {
		if content != nil {
			digests[path] = names.Digest(string(content))
		}
	}
	return digests
}

// Digest hashes the whole definition.
func (f Files) Digest() string {
	digests := f.Digests()
	var parts []string
	for _, path := range slices.Sorted(maps.Keys(digests)) {
		parts = append(parts, path, digests[path])
	}
	return names.Digest(parts...)
}

// ReadFiles collects a definition's files without loading it, for a sandbox that has made the choices.
// A file that worktree has takes the place of the main checkout's. worktree may be "".
func ReadFiles(root, worktree string, choices Choices) Files {
	return newFileCollector(root, worktree).collect(choices, nil)
}

// ReadAllFiles is ReadFiles for whatever a new sandbox could choose.
func ReadAllFiles(root, worktree string) Files {
	var below [][]string
	if len(Stacks(root)) == 0 {
		below = StacksBelow(root)
	}
	return newFileCollector(root, worktree).collect(Choices{}, below)
}

func (r *fileCollector) collect(choices Choices, stacks [][]string) Files {
	root, folder := r.root, choices.folderIn(r.root)
	r.read(filepath.Join(root, ".sandcastle.json"))
	var cfg config.Config
	for _, name := range config.FileNames() {
		_ = config.Decode(r.read(filepath.Join(root, name)), &cfg) // loading reports what is wrong
	}
	r.variables = choices.variables(root, cfg)
	r.readProjectEnv(folder)

	exists := func(path string) bool { return r.read(path) != nil }
	stacks = append(stacks, composeFiles(root, folder, cfg, r.variables, exists))
	if cfg.Compose == nil { // any of these may be the one that the user has chosen
		stacks = append(append(stacks, choices.Compose), Stacks(root)...)
	}
	for _, file := range slices.Concat(usualDevContainers, DevContainers(root)) {
		if cfg.Compose == nil {
			stacks = append(stacks, r.devContainerStack(file))
		}
		r.readDevContainer(file)
	}
	for _, files := range stacks {
		for _, file := range files {
			dir := filepath.Dir(fspath.Absolute(root, files[0]))
			r.readDotEnv(dir)
			r.scan(fspath.Absolute(root, file), dir)
		}
	}
	// A .env that Compose has no use for is not part of the definition.
	dotEnv := filepath.Join(root, ".env")
	namesStack := r.variables["COMPOSE_FILE"] != "" || bytes.Contains(r.files[dotEnv], []byte("COMPOSE_FILE"))
	if len(r.scanned) == 0 && !namesStack {
		delete(r.files, dotEnv)
	}
	if strings.ContainsAny(cfg.Template, `/\`) {
		dir := fspath.Absolute(root, cfg.Template)
		r.scan(filepath.Join(dir, templateFile), dir)
		r.readFolder(dir)
	}
	return r.files
}

// fileCollector keeps each file that it reads, and reads none twice.
type fileCollector struct {
	root, worktree string
	variables      types.Mapping
	files          Files
	scanned        []string // the Compose files whose references have been followed
	envFiles       []string // those whose variables have been read
}

func newFileCollector(root, worktree string) *fileCollector {
	return &fileCollector{root: root, worktree: worktree, files: Files{}, variables: types.NewMapping(os.Environ())}
}

func (r *fileCollector) read(path string) []byte {
	if content, done := r.files[path]; done || len(r.files) >= maxFiles {
		return content
	}
	var content []byte
	if relative, ok := fspath.Below(r.root, path); ok && r.worktree != "" {
		if root, err := os.OpenRoot(r.worktree); err == nil { // it follows no link out of the worktree
			content = readRegular(root.FS(), relative)
			_ = root.Close()
		}
	}
	if content == nil {
		content = readRegular(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	}
	r.files[path] = content
	return content
}

func readRegular(tree fs.FS, name string) []byte {
	if info, err := fs.Stat(tree, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := tree.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	// The extra byte makes loading refuse a copy that was cut short.
	content, _ := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	return content
}

func (r *fileCollector) readDevContainer(name string) {
	file, err := devcontainer.Parse(r.read(filepath.Join(r.root, name)), devcontainer.Host{Folder: r.root, LookUp: os.LookupEnv})
	if err != nil {
		return
	}
	settings, _ := file.Settings()
	for _, envFile := range settings.EnvFiles {
		r.read(fspath.Absolute(r.root, envFile.Path))
	}
}

func (r *fileCollector) readProjectEnv(folder string) {
	for _, file := range slices.Backward(possibleEnvFiles(r.variables, folder, folder)) {
		r.readEnvFile(file)
	}
}

func (r *fileCollector) readDotEnv(dir string) { r.readEnvFile(filepath.Join(dir, ".env")) }

func (r *fileCollector) readEnvFile(file string) {
	if slices.Contains(r.envFiles, file) {
		return
	}
	r.envFiles = append(r.envFiles, file)
	if content := r.read(file); checkExpansion(content) == nil {
		values, _ := dotenv.ParseWithLookup(bytes.NewReader(content), r.variables.Resolve)
		r.variables.Merge(values)
	}
}

func (r *fileCollector) readFolder(dir string) {
	folders := []string{dir}
	if relative, ok := fspath.Below(r.root, dir); relative == "." {
		return
	} else if ok && r.worktree != "" {
		folders = append(folders, filepath.Join(r.worktree, relative))
	}
	for _, folder := range folders {
		_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
			if len(r.files) >= maxFiles {
				return fs.SkipAll
			}
			if err == nil && entry.Type().IsRegular() {
				r.read(filepath.Join(dir, name))
			}
			return nil
		})
	}
}

// scan follows a Compose file's references to other files. They may be relative
// to the file or to the project, so both readings are taken.
func (r *fileCollector) scan(file, projectDir string) {
	if slices.Contains(r.scanned, file) {
		return
	}
	r.scanned = append(r.scanned, file)
	documents, _ := parseBounded(r.read(file)) // loading refuses a file that is past the limit
	for _, document := range documents {
		references(document, "", func(key, value string) {
			value, _ = template.SubstituteWithOptions(value, r.variables.Resolve, template.WithoutLogging)
			for _, dir := range []string{filepath.Dir(file), projectDir} {
				switch path := fspath.Absolute(dir, value); {
				case r.read(path) == nil:
				case key == "include":
					r.readDotEnv(filepath.Dir(path))
					r.scan(path, filepath.Dir(path))
				case key == "extends":
					r.scan(path, projectDir)
				}
			}
		})
	}
}

// references reports each value below one of the keys that name files.
func references(node *yaml.Node, under string, found func(key, value string)) {
	switch node.Kind {
	case yaml.AliasNode:
		references(node.Alias, under, found)
	case yaml.ScalarNode:
		if under != "" {
			found(under, node.Value)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			next := under
			if key := pair[0].Value; slices.Contains([]string{"include", "extends", "env_file", "label_file"}, key) {
				next = key
			} else if !slices.Contains([]string{"path", "file", "<<"}, key) {
				next = ""
			}
			references(pair[1], next, found)
		}
	default:
		for _, child := range node.Content {
			references(child, under, found)
		}
	}
}
