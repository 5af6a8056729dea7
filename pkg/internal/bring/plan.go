package bring

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// receiptFile has the receipt. It is in the sandbox, so that it is lost together with what it tells of.
const receiptFile = ".docker-sandbox-brought.json"

// These are added to the name of a file that gives way to another.
const (
	backupSuffix = ".before-bring" // the sandbox had it before one of that name was brought
	hostSuffix   = ".from-host"    // both sides have changed it
)

// receipt is what was last brought, by which an edit inside is told from a change on the host.
// The sandbox can write anything in it, which changes only its own files.
type receipt struct {
	Files        map[string]broughtFile    `json:"files"`
	Instructions map[string]string         `json:"instructions"`
	Settings     map[string]map[key]string `json:"settings"` // digests of the values
	// Said has the digest of what the user was last told of each bundle.
	Said map[string]string `json:"said"`
}

type broughtFile struct {
	Digest     string `json:"digest"`
	Executable bool   `json:"executable,omitempty"`
	Group      string `json:"group"`
}

func parseReceipt(content []byte) receipt {
	var stored receipt
	_ = json.Unmarshal(content, &stored) // without one, nothing inside is lost either
	r := receipt{
		Files: map[string]broughtFile{}, Instructions: map[string]string{},
		Settings: map[string]map[key]string{}, Said: map[string]string{},
	}
	maps.Copy(r.Files, stored.Files)
	maps.Copy(r.Instructions, stored.Instructions)
	maps.Copy(r.Settings, stored.Settings)
	maps.Copy(r.Said, stored.Said)
	maps.DeleteFunc(r.Files, func(name string, _ broughtFile) bool {
		return !filepath.IsLocal(name) || strings.Contains(name, "\n")
	})
	return r
}

// forget is for an agent whose folder has been cleared, so that all of a bundle comes again.
func (r receipt) forget(b Bundle) {
	delete(r.Instructions, b.instructionsPath)
	for name := range b.files {
		delete(r.Files, name)
	}
	for _, s := range b.settings {
		for at := range s.values {
			delete(r.Settings[s.Path], at)
		}
	}
}

func (f file) record() broughtFile {
	return broughtFile{Digest: names.Digest(string(f.content)), Executable: f.executable, Group: f.group}
}

func digestOf(value any) string {
	if value == nil {
		return ""
	}
	encoded, _ := json.Marshal(value)
	return names.Digest(string(encoded))
}

func (s settings) digests() map[key]string {
	digests := map[key]string{}
	for at, value := range s.values {
		digests[at] = digestOf(value)
	}
	return digests
}

// changedFiles returns the files that the host has added, changed or removed since the receipt.
func (b Bundle) changedFiles(last receipt) (changed []string) {
	for name, f := range b.files {
		now, before := f.record(), last.Files[name]
		isNamed := before.Group == filesGroup && f.group != filesGroup // that copy is the one to keep
		if !isNamed && (now.Digest != before.Digest || now.Executable != before.Executable) {
			changed = append(changed, name)
		}
	}
	for name, before := range last.Files {
		if _, stays := b.files[name]; !stays && slices.Contains(b.groups, before.Group) {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

func (b Bundle) changedSettings(last receipt) []settings {
	return slices.DeleteFunc(slices.Clone(b.settings), func(s settings) bool {
		return maps.Equal(s.digests(), last.Settings[s.Path])
	})
}

// entry is what a sandbox has at a path.
type entry struct {
	exists bool
	// isOther means a folder, or a file that is too large to compare.
	isOther bool
	content []byte
}

// change writes one file, or removes it.
type change struct {
	name   string
	remove bool
	file
}

// plan is what brings a sandbox up to date.
type plan struct {
	changes []change
	// kept are the files and settings that both sides have changed, and that stay as they are inside.
	kept    []string
	receipt receipt
}

func (p *plan) write(name string, content []byte) {
	p.changes = append(p.changes, change{name: name, file: file{content: content}})
}

// addFile decides on one of changedFiles.
func (p *plan) addFile(name string, host file, isOnHost bool, inside entry) {
	before, wasBrought := p.receipt.Files[name]
	digest := names.Digest(string(inside.content))
	isFile := inside.exists && !inside.isOther
	isUntouched := isFile && digest == before.Digest
	if !isOnHost {
		delete(p.receipt.Files, name)
		if isUntouched {
			p.changes = append(p.changes, change{name: name, remove: true})
		}
		return
	}
	p.receipt.Files[name] = host.record()
	switch {
	case !inside.exists || isUntouched || isFile && digest == host.record().Digest:
	case wasBrought || inside.isOther:
		p.kept = append(p.kept, fmt.Sprintf("~/%s (yours is beside it, as %s)", name, path.Base(name)+hostSuffix))
		p.write(name+hostSuffix, host.content)
		return
	default: // it may be the image's, such as .bashrc
		p.write(name+backupSuffix, inside.content)
	}
	p.changes = append(p.changes, change{name: name, file: host})
}

// addSettings decides on one of changedSettings, key by key.
func (p *plan) addSettings(host settings, inside entry) error {
	text := string(inside.content)
	if !inside.exists {
		text = host.seed
	}
	document, err := parse(host.Path, text)
	if err != nil || inside.isOther {
		p.kept = append(p.kept, "~/"+host.Path+" (which cannot be read there; correct or delete it)")
		return nil
	}
	before, now := p.receipt.Settings[host.Path], host.digests()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now))
	slices.Sort(keys)
	for _, at := range slices.Compact(keys) {
		own := digestOf(at.in(document))
		switch {
		case before[at] == now[at] && inside.exists:
		// A hook or server that is no longer asked for goes, with its tokens, even if the agent has rewritten it.
		case own == "" || own == before[at] || now[at] == "" && host.needsAsking(at):
			at.set(document, host.values[at])
		case now[at] != "" && own != now[at]:
			p.kept = append(p.kept, fmt.Sprintf("%s in ~/%s", at, host.Path))
		}
	}
	content, err := format(host.Path, document)
	p.write(host.Path, content)
	p.receipt.Settings[host.Path] = now
	return err
}

func (s settings) needsAsking(at key) bool {
	return slices.Contains(s.Hooks, at.String()) || s.Servers != "" && strings.HasPrefix(at.String(), s.Servers+".")
}

// addInstructions keeps the briefing up to date too.
func (p *plan) addInstructions(name, host, briefing string, inside entry) error {
	if inside.isOther {
		return fmt.Errorf("~/%s in the sandbox is a folder, or larger than %d MB; remove it", name, maxSize>>20)
	}
	base := p.receipt.Instructions[name]
	if merged := mergeInstructions(base, host, string(inside.content), briefing); merged != string(inside.content) {
		p.write(name, []byte(merged))
	}
	p.receipt.Instructions[name] = host
	return nil
}
