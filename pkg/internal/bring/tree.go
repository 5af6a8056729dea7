package bring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// Limits on one Bundle.
const (
	maxFileSize = 16 << 20
	maxSize     = 64 << 20
	maxFiles    = 10_000
)

var errTooLarge = fmt.Errorf("with it there would be more than %d MB or %d files; move some of it elsewhere",
	maxSize>>20, maxFiles)

var (
	// litter is not the user's own work, or is made for the host's system.
	litter = regexp.MustCompile(`^(\.git|\.DS_Store|Thumbs\.db|__pycache__|node_modules|\.?venv)$`)
	// credentialFile matches the names of files that usually hold tokens or keys.
	credentialFile = regexp.MustCompile(`(?i)^(\.env(\.(local|dev\w*|prod\w*))?|\.envrc|\.(npm|net|pypi)rc|\.?mcp\.json|` +
		`id_(rsa|ed25519|ecdsa)|.*\.(pem|key|p12|pfx)|auth\.json|oauth_creds\.json|\.git-credentials|` +
		`\.?(credentials?|secrets?|tokens?)(\.(json|ya?ml|toml|txt))?)$`)
)

// found is a file of the host that has not been read yet.
type found struct {
	source, name string
	info         fs.FileInfo
}

// walk lists one file or folder that the user keeps: a skill, or an entry of bring.files.
type walk struct {
	*collector
	top   string // its real path
	found []found
	size  int64
}

// addTree adds a file, or a folder either whole or not at all. It returns the number of files.
func (c *collector) addTree(source, name, group string) (added int) {
	w := &walk{collector: c}
	var err error
	if w.top, err = filepath.EvalSymlinks(source); err == nil {
		err = w.visit(source, name, nil)
	}
	if err != nil {
		c.fault(source, withoutPath(err))
		return 0
	}
	for _, item := range w.found {
		content, err := os.ReadFile(item.source)
		if err != nil {
			c.fault(item.source, withoutPath(err))
			continue
		}
		if group != filesGroup {
			content = c.adapt(item.name, content)
		}
		// Windows keeps no such mode.
		executable := item.info.Mode()&0o100 != 0 || bytes.HasPrefix(content, []byte("#!"))
		c.files[item.name] = file{content: content, executable: executable, group: group}
		added++
	}
	c.size += w.size
	return added
}

// visit follows links, as skills and dotfiles often are. parents are the folders above, to notice a loop.
func (w *walk) visit(source, name string, parents []fs.FileInfo) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case strings.Contains(name, "\n"):
		return errors.New("a name in it has a line break; rename that file")
	case info.Mode().IsRegular():
		if info.Size() > maxFileSize {
			return fmt.Errorf("%s is larger than the limit of %d MB; move it elsewhere", path.Base(name), maxFileSize>>20)
		}
		w.found, w.size = append(w.found, found{source, name, info}), w.size+info.Size()
		if w.collector.size+w.size > maxSize || len(w.files)+len(w.found) > maxFiles {
			return errTooLarge
		}
		return nil
	case !info.IsDir() || slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := filepath.Join(source, entry.Name())
		if w.isPassedOver(child) || !w.follows(w.top, child, entry) {
			continue
		}
		if err := w.visit(child, path.Join(name, entry.Name()), append(parents, info)); err != nil {
			return err
		}
	}
	return nil
}

// isPassedOver is for a file that comes only as part of a folder.
func (c *collector) isPassedOver(source string) bool {
	name := filepath.Base(source)
	if name == "hooks.json" && !bool(c.wanted.Hooks) && c.layout.Dir != "" {
		c.leaveOut(hooksOmission)
		return true
	}
	if name == "node_modules" || strings.HasSuffix(name, "venv") && litter.MatchString(name) {
		c.leaveOut(Omission{What: c.shown(source), How: "install those packages in the sandbox", IsMinor: true})
	}
	if !credentialFile.MatchString(name) {
		return litter.MatchString(name)
	}
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return false // a skill may be about secrets
	}
	c.leaveOutUnnamed(source, "may hold a secret")
	return true
}

func (c *collector) leaveOutUnnamed(source, reason string) {
	if below, _ := fspath.Below(c.home, source); !slices.Contains(c.wanted.Files, below) {
		c.leaveOut(Omission{
			What: c.shown(source), How: "it " + reason + "; list it under bring.files in your " + config.UserFileName,
		})
	}
}

// follows decides on an entry of the folder whose real path is top. That may be in a checkout with others' work,
// a sandbox's too. So a link that leaves it must lead to a skill or a text, or lie in the user's own dot folders.
func (c *collector) follows(top, source string, entry fs.DirEntry) bool {
	if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 { // Windows's junctions are irregular
		return true
	}
	target, err := filepath.EvalSymlinks(source)
	if err != nil {
		c.fault(source, errors.New("it is a link that leads nowhere; correct or remove it"))
		return false
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(source))
	home, _ := filepath.EvalSymlinks(c.home)
	below, isInHome := fspath.Below(home, parent)
	isOwn := isInHome && strings.HasPrefix(below, ".") && !credentialFile.MatchString(filepath.Base(target))
	_, noSkill := os.Stat(filepath.Join(target, "SKILL.md"))
	if fspath.Within(top, target) || isOwn || noSkill == nil || filepath.Ext(target) == ".md" {
		return true
	}
	c.leaveOutUnnamed(source, "is a link that leads out of its folder")
	return false
}
