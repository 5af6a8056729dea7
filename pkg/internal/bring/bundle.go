package bring

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// filesGroup is the group of the files that bring.files names.
const filesGroup = "bring.files"

// Bundle is what the host has for a sandbox.
type Bundle struct {
	// Brought says what is in it, as in "3 skills".
	Brought []string
	LeftOut []Omission
	// Faults are what could not be read or is too large, each with its way out.
	Faults []string
	// Servers are the names of the MCP servers in it.
	Servers []string
	// Secrets are the tokens that came with those.
	Secrets []string

	// groups are the sets of files that the bundle speaks for. A file that one of them no longer has is removed.
	groups []string
	files  map[string]file
	// instructionsPath is "" for a bundle without an agent.
	instructionsPath, instructions string
	settings                       []settings
}

// Omission is something of the user's that stays on the host.
type Omission struct {
	What string
	How  string // to get it
	// IsMinor means that only doctor speaks of it.
	IsMinor bool
}

type file struct {
	content    []byte
	executable bool
	group      string
}

// collector gathers a Bundle.
type collector struct {
	Bundle
	home   string
	wanted config.Bring
	layout Layout
	// tokens are those in the agent's settings that must not come, in any file.
	tokens secret.Set
	size   int64
}

func newCollector(wanted config.Bring, groups ...string) (*collector, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("find the files to bring: %w", err)
	}
	return &collector{home: home, wanted: wanted, Bundle: Bundle{groups: groups, files: map[string]file{}}}, nil
}

// Files returns those that bring.files names.
func Files(wanted config.Bring) (Bundle, error) {
	c, err := newCollector(wanted, filesGroup)
	if err != nil {
		return Bundle{}, err
	}
	for _, name := range wanted.Files {
		source := filepath.Join(c.home, name)
		if _, err := os.Stat(source); err != nil {
			c.fault(source, fmt.Errorf("%w; correct bring.files in your %s", withoutPath(err), config.UserFileName))
		} else if c.addTree(source, name, filesGroup) > 0 {
			c.Brought = append(c.Brought, "~/"+name)
		}
	}
	return c.Bundle, nil
}

// Agent returns the user's set-up of one agent. repository is the host's folder whose own MCP servers count too.
func Agent(layout Layout, wanted config.Bring, repository string) (Bundle, error) {
	c, err := newCollector(wanted, layout.Dir)
	if err != nil {
		return Bundle{}, err
	}
	c.layout, c.instructionsPath = layout, layout.Instructions
	settings := c.addSettings(repository) // first, to learn the tokens
	if wanted.AgentSetup() {
		c.addInstructions()
	}
	c.addFolders()
	c.Brought = append(c.Brought, settings...)
	if entries, _ := os.ReadDir(c.hostPath(layout.Plugins)); layout.Plugins != "" && len(entries) > 0 {
		c.leaveOut(Omission{What: "plugins", How: "install them in the sandbox"})
	}
	if !wanted.AgentSetup() {
		c.LeftOut = nil // the user knows
	}
	return c.Bundle, nil
}

func (c *collector) hostPath(name string) string { return c.layout.hostPath(c.home, name) }

func (c *collector) addFolders() {
	counts, nouns := map[string]int{}, []string(nil)
	for _, folder := range c.layout.Folders {
		// Each is a group of its own, since several agents read some of them.
		c.groups = append(c.groups, folder.Path)
		source := c.hostPath(folder.Path)
		switch _, err := os.Stat(source); {
		case err != nil:
		case folder.IsHooks && !bool(c.wanted.Hooks):
			c.leaveOut(hooksOmission)
		case !folder.IsHooks && !c.wanted.AgentSetup():
		case folder.Noun == "":
			if c.addTree(source, folder.Path, folder.Path) > 0 {
				c.Brought = append(c.Brought, path.Base(folder.Path))
			}
		default:
			added := c.addEntries(folder.Path)
			if added > 0 && counts[folder.Noun] == 0 {
				nouns = append(nouns, folder.Noun)
			}
			counts[folder.Noun] += added
		}
	}
	for _, noun := range nouns {
		c.Brought = append(c.Brought, text.Count(counts[noun], noun))
	}
}

// addEntries adds each thing in a folder by itself, so that one that is too large does not keep the others out.
func (c *collector) addEntries(folder string) (added int) {
	entries, err := os.ReadDir(c.hostPath(folder))
	if err != nil {
		c.fault(c.hostPath(folder), withoutPath(err))
	}
	top, _ := filepath.EvalSymlinks(c.hostPath(folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		source := c.hostPath(name)
		// Hidden entries are the agent's own, such as the skills that it comes with.
		if strings.HasPrefix(entry.Name(), ".") || c.isPassedOver(source) || !c.follows(top, source, entry) {
			continue
		}
		added += min(c.addTree(source, name, folder), 1)
	}
	return added
}

var hooksOmission = Omission{What: "hooks", How: "set `bring: {hooks: true}` in your " + config.UserFileName}

func (c *collector) leaveOut(omission Omission) {
	if !slices.Contains(c.LeftOut, omission) {
		c.LeftOut = append(c.LeftOut, omission)
	}
}

func (c *collector) fault(source string, err error) {
	c.Faults = append(c.Faults, fmt.Sprintf("%s is not brought: %v", c.shown(source), err))
}

// shown returns a path of the host as the user would type it.
func (c *collector) shown(source string) string {
	if below, found := strings.CutPrefix(source, c.home+string(filepath.Separator)); found {
		return "~/" + filepath.ToSlash(below)
	}
	return source
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// inSandbox rewrites the host's paths of the agent's folder, in text that the agent reads.
func (c *collector) inSandbox(text string) string {
	dir, inside := c.hostPath(c.layout.Dir), path.Join(names.HomeDir, c.layout.Dir)+"/"
	return strings.NewReplacer(dir+string(filepath.Separator), inside, filepath.ToSlash(dir)+"/", inside).Replace(text)
}

// Summary returns what a user is told when the bundle first reaches a sandbox, or "".
func (b Bundle) Summary() string {
	var lines []string
	if len(b.Brought) > 0 {
		lines = append(lines, "Brought your "+text.List(b.Brought)+".")
	}
	var missing []string
	for _, omission := range b.LeftOut {
		if !omission.IsMinor {
			missing = append(missing, omission.What)
		}
	}
	if len(missing) > 0 {
		lines = append(lines, "Not brought: "+text.List(missing)+"; `docker sandbox doctor` says how to get them.")
	}
	return strings.Join(lines, " ")
}
