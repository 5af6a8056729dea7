package definition

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

const templateFile = "compose.yaml"

// Templates lists the built-in templates.
func Templates() []string { return embeddedNames("", "/"+templateFile) }

// Addons lists the built-in add-ons.
func Addons() []string { return embeddedNames("addons/", ".yaml") }

func embeddedNames(prefix, suffix string) []string {
	found, _ := fs.Glob(templates.FS, prefix+"*"+suffix)
	for i, name := range found {
		found[i] = strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)
	}
	return found
}

// templateDir returns the folder of a built-in template or of the user's own.
func templateDir(name, root, builtIn string) (string, error) {
	if slices.Contains(Templates(), name) {
		return filepath.Join(builtIn, name), nil
	}
	if !strings.ContainsAny(name, `/\`) {
		return "", fmt.Errorf("%s: unknown template %q; use %s, or a folder such as ./sandbox",
			config.FileName, name, strings.Join(Templates(), ", "))
	}
	dir := filepath.FromSlash(name)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	if _, err := os.Stat(filepath.Join(dir, templateFile)); err != nil {
		return "", fmt.Errorf("%s: template %q has no %s; create it, or choose another template",
			config.FileName, name, templateFile)
	}
	return dir, nil
}

// TemplatesDir returns the folder of the built-in templates in the user's cache.
func TemplatesDir() (string, error) {
	cache, err := store.CacheDir()
	if err != nil {
		return "", err
	}
	return Unpack(cache)
}

// Unpack writes the built-in templates below cacheDir, once for each version of
// them, and returns their folder.
func Unpack(cacheDir string) (string, error) {
	digest, err := DigestTree(templates.FS)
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

// DigestTree hashes the names and contents of a tree's regular files.
func DigestTree(tree fs.FS) (string, error) {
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

// sibling matches a template's reference to a folder that templates share.
var sibling = regexp.MustCompile(`(\s)\.\./([\w-]+)`)

// Eject copies a built-in template to dir, which must not exist. The shared build
// contexts go inside it, so that they count as the template's own files.
func Eject(name, dir string) error {
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s exists already; move it away, then eject again", dir)
	}
	// A half-written folder would block the next attempt.
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".eject-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	copied := filepath.Join(staging, name)
	if err := copyTemplate(name, copied); err != nil {
		return fmt.Errorf("eject template %q: %w", name, err)
	}
	return os.Rename(copied, dir)
}

func copyTemplate(name, dir string) error {
	content, err := templates.FS.ReadFile(path.Join(name, templateFile))
	if err != nil {
		return err
	}
	targets := map[string]string{}
	for _, match := range sibling.FindAllStringSubmatch(string(content), -1) {
		targets[match[2]] = filepath.Join(dir, match[2])
	}
	targets[name] = dir
	for source, target := range targets {
		tree, err := fs.Sub(templates.FS, source)
		if err != nil {
			return err
		}
		if err := os.CopyFS(target, tree); err != nil {
			return err
		}
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, templateFile), sibling.ReplaceAll(content, []byte("$1./$2")), 0o644),
		// The scripts run in Linux containers, even when they are checked out on Windows.
		os.WriteFile(filepath.Join(dir, ".gitattributes"), []byte("* text=auto eol=lf\n"), 0o644),
	)
}
