package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
)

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
