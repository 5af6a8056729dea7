package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

const templateFile = "compose.yaml"

// markers are the files that give a toolchain away. Node comes last, as projects
// in other languages often have a package.json for their front end or tools.
var markers = []struct {
	template string
	files    []string
}{
	{"clojure", []string{"deps.edn", "project.clj"}},
	{"go", []string{"go.mod", "go.work"}},
	{"python", []string{"pyproject.toml", "requirements.txt", "setup.py", "Pipfile"}},
	{"node", []string{"package.json"}},
}

// Detect returns the template that suits the checkout at root.
func Detect(root string) string {
	isFile := func(name string) bool {
		info, err := os.Stat(filepath.Join(root, name))
		return err == nil && !info.IsDir()
	}
	for _, marker := range markers {
		if slices.ContainsFunc(marker.files, isFile) {
			return marker.template
		}
	}
	return "minimal"
}

// Templates lists the built-in templates.
func Templates() []string { return embeddedNames("", "/"+templateFile) }

// Addons lists the built-in add-ons.
func Addons() []string { return embeddedNames("addons/", ".yaml") }

func embeddedNames(prefix, suffix string) []string {
	names, _ := fs.Glob(templates.FS, prefix+"*"+suffix)
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)
	}
	return names
}

// templateDir returns the folder of a built-in template or of the user's own.
func templateDir(name, root, builtIn string) (string, error) {
	if slices.Contains(Templates(), name) {
		return filepath.Join(builtIn, name), nil
	}
	if !strings.ContainsAny(name, `/\`) {
		return "", fmt.Errorf("%s: unknown template %q; use %s, or a folder such as ./sandbox", config.FileName, name, strings.Join(Templates(), ", "))
	}
	dir := filepath.FromSlash(name)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	if _, err := os.Stat(filepath.Join(dir, templateFile)); err != nil {
		return "", fmt.Errorf("%s: template %q has no %s; create it, or choose another template", config.FileName, name, templateFile)
	}
	return dir, nil
}

// Unpack writes the built-in templates below cacheDir, once for each version of
// them, and returns their folder.
func Unpack(cacheDir string) (string, error) {
	digest, err := digestTree(templates.FS)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cacheDir, "templates", digest[:12])
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), "unpack-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := os.CopyFS(staging, templates.FS); err != nil {
		return "", err
	}
	if err := os.Rename(staging, dir); err != nil {
		if _, missing := os.Stat(dir); missing != nil { // else another process was quicker
			return "", err
		}
	}
	return dir, nil
}

func digestTree(tree fs.FS) (string, error) {
	var parts []string
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		parts = append(parts, name, names.Digest(string(content)))
		return err
	})
	return names.Digest(parts...), err
}
