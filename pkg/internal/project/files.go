package project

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
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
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

// ReadDefinition collects a definition's files without loading it. Those that
// worktree has take the place of the main checkout's; it may be "".
func ReadDefinition(root, worktree string) Files {
	r := &definitionReader{root: root, worktree: worktree, files: Files{}, variables: types.NewMapping(os.Environ())}
	r.read(filepath.Join(root, ".sandcastle.json"))
	var cfg config.Config
	for _, name := range config.FileNames() {
		_ = config.Decode(r.read(filepath.Join(root, name)), &cfg) // loading reports what is wrong
	}
	r.variables.Merge(cfg.Variables)
	r.readDotEnv(root)

	exists := func(path string) bool { return r.read(path) != nil }
	stack := composeFiles(root, cfg, r.variables, exists)
	stacks := [][]string{stack}
	if cfg.Compose == nil { // any of these may be the one that the user has chosen
		stacks = append(stacks, Stacks(root)...)
		r.read(filepath.Join(root, ".devcontainer", "devcontainer.json"))
		r.read(filepath.Join(root, ".devcontainer.json"))
	}
	for _, files := range stacks {
		for _, file := range files {
			dir := filepath.Dir(absolute(root, files[0]))
			r.readDotEnv(dir)
			r.scan(absolute(root, file), dir)
		}
	}
	if len(r.scanned) == 0 && r.variables["COMPOSE_FILE"] == "" && !bytes.Contains(r.files[filepath.Join(root, ".env")], []byte("COMPOSE_FILE")) {
		delete(r.files, filepath.Join(root, ".env"))
	}
	if strings.ContainsAny(cfg.Template, `/\`) {
		dir := absolute(root, cfg.Template)
		r.scan(filepath.Join(dir, templateFile), dir)
		r.readFolder(dir)
	}
	return r.files
}

type definitionReader struct {
	root, worktree string
	variables      types.Mapping
	files          Files
	scanned        []string
	dotEnvDirs     []string // whose .env has been read
}

func (r *definitionReader) read(path string) []byte {
	if content, done := r.files[path]; done || len(r.files) >= maxFiles {
		return content
	}
	var content []byte
	if relative, ok := below(r.root, path); ok && r.worktree != "" {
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

func (r *definitionReader) readDotEnv(dir string) {
	if slices.Contains(r.dotEnvDirs, dir) {
		return
	}
	r.dotEnvDirs = append(r.dotEnvDirs, dir)
	if content := r.read(filepath.Join(dir, ".env")); checkExpansion(content) == nil {
		values, _ := dotenv.ParseWithLookup(bytes.NewReader(content), r.variables.Resolve)
		r.variables.Merge(values)
	}
}

func (r *definitionReader) readFolder(dir string) {
	folders := []string{dir}
	if relative, ok := below(r.root, dir); relative == "." {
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
