// Package checkpoint keeps a sandbox's code and data as they were at one instant, and brings them back.
// The code is in the host's repository, the included files are in the state folder, and the data stays on the engine.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Keeper takes, restores and deletes the checkpoints of one repository's sandboxes.
type Keeper struct {
	States  *state.Store
	Connect func(context.Context, state.Record) (Engine, error)
}

// Checkpoint is what is stored about one.
type Checkpoint struct {
	Number int    `json:"number"` // which no other of the sandbox's ever has
	Name   string `json:"name"`
	// Reason says why we took it, as in "before round 2". One that the user asked for has none, and stays.
	Reason string    `json:"reason,omitempty"`
	Time   time.Time `json:"time"`

	Code     gitsync.Moment `json:"code"`
	Included included       `json:"included,omitzero"`

	// CodeOnly means that the data was left out.
	CodeOnly bool `json:"codeOnly,omitempty"`
	// Copies has the name of each source's copy, by the source's key.
	Copies   map[string]string `json:"copies,omitempty"`
	DataSize int64             `json:"dataSize,omitempty"`
	// PostCreateDue means that this hook had yet to seed the data.
	PostCreateDue bool `json:"postCreateDue,omitempty"`
}

func (c Checkpoint) isAutomatic() bool { return c.Reason != "" }

// String writes `checkpoint "auto-3" (before round 2, 5 minutes ago)`.
func (c Checkpoint) String() string {
	when := text.Ago(c.Time)
	if c.isAutomatic() {
		when = c.Reason + ", " + when
	}
	return fmt.Sprintf("checkpoint %q (%s)", c.Name, when)
}

// Info is a checkpoint as the list shows it. Its fields are a promise to users' scripts.
type Info struct {
	Name        string
	Time        time.Time
	Automatic   bool
	Reason      string
	Commit      git.ID
	Uncommitted bool
	Data        bool
	DataSize    int64
}

// List describes a sandbox's checkpoints, oldest first. It needs no engine.
func List(sandbox state.Record, events event.Reporter) (list []Info, _ error) {
	index, err := readIndex(sandbox, events)
	for _, c := range index.Checkpoints {
		list = append(list, Info{
			Name: c.Name, Time: c.Time, Automatic: c.isAutomatic(), Reason: c.Reason,
			Commit: c.Code.Sandbox.Head, Uncommitted: c.Code.Sandbox.Dirty(), Data: len(c.Copies) > 0, DataSize: c.DataSize,
		})
	}
	return list, err
}

// Find returns a sandbox's checkpoint, or its newest if name is "".
func Find(sandbox state.Record, name string, events event.Reporter) (Checkpoint, error) {
	index, err := readIndex(sandbox, events)
	if err != nil {
		return Checkpoint{}, err
	}
	return index.find(sandbox.Branch, name)
}

// maxName is the longest name, in characters.
const maxName = 60

// CheckName refuses a name that could not be shown or typed.
func CheckName(name string) error {
	isUnseen := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case utf8.RuneCountInString(name) > maxName:
		return fmt.Errorf("the checkpoint's name is longer than %d characters; shorten it", maxName)
	case name == "", name != strings.TrimSpace(name), name[0] == '-', !utf8.ValidString(name), strings.ContainsFunc(name, isUnseen):
		return fmt.Errorf("%q cannot name a checkpoint; use printable text, with no dash first and no space at its ends", name)
	}
	return nil
}

// index is a sandbox's checkpoints.json. Only the holder of the sandbox's lock writes it.
type index struct {
	Checkpoints []Checkpoint `json:"checkpoints"` // oldest first
	LastNumber  int          `json:"lastNumber"`
	// Latest has, by key, the copy that is most like each source.
	Latest map[string]string `json:"latest,omitempty"`
	// Said are the topics on which automatic checkpoints have told what they leave out.
	Said []string `json:"said,omitempty"`
}

func indexFile(sandbox state.Record) string { return filepath.Join(sandbox.Dir(), "checkpoints.json") }

func readIndex(sandbox state.Record, events event.Reporter) (index, error) {
	stored, _, err := store.ReadOrSetAside[index](indexFile(sandbox), events.Warning)
	return stored, err
}

func (x index) has(name string) bool {
	return slices.ContainsFunc(x.Checkpoints, func(c Checkpoint) bool { return c.Name == name })
}

func (x index) find(branch, name string) (Checkpoint, error) {
	if len(x.Checkpoints) == 0 {
		return Checkpoint{}, fmt.Errorf("sandbox %q has no checkpoint; `docker sandbox checkpoint %s` takes one",
			branch, text.Quote(branch))
	}
	var names []string
	for _, c := range slices.Backward(x.Checkpoints) {
		if name == "" || c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return Checkpoint{}, fmt.Errorf("sandbox %q has no checkpoint %q; it has %s. "+
		"`docker sandbox checkpoint %s --list` describes them", branch, name, text.List(names), text.Quote(branch))
}

func (x index) numbered(number int) (Checkpoint, bool) {
	at := slices.IndexFunc(x.Checkpoints, func(c Checkpoint) bool { return c.Number == number })
	if at < 0 {
		return Checkpoint{}, false
	}
	return x.Checkpoints[at], true
}

// add numbers a checkpoint and, if it has no name, gives it one that begins with prefix.
func (x *index) add(c Checkpoint, prefix string) Checkpoint {
	x.LastNumber++
	for c.Name == "" {
		if name := fmt.Sprint(prefix, "-", x.LastNumber); !x.has(name) {
			c.Name = name
		} else {
			x.LastNumber++
		}
	}
	c.Number = x.LastNumber
	x.Checkpoints = append(x.Checkpoints, c)
	x.noteLatest(c.Copies)
	return c
}

func (x *index) noteLatest(copies map[string]string) {
	if x.Latest == nil {
		x.Latest = map[string]string{}
	}
	maps.Copy(x.Latest, copies)
}

// dropOld leaves the newest automatic checkpoints, all the user's, and the one with the number spared.
func (x *index) dropOld(keep, spared int) {
	var kept []Checkpoint
	for _, c := range slices.Backward(x.Checkpoints) {
		if c.isAutomatic() {
			keep--
		}
		if !c.isAutomatic() || keep >= 0 || c.Number == spared {
			kept = append(kept, c)
		}
	}
	slices.Reverse(kept)
	x.Checkpoints = kept
}

// copies returns the names of those that are in use, sorted.
func (x index) copies() (names []string) {
	for _, c := range x.Checkpoints {
		names = slices.AppendSeq(names, maps.Values(c.Copies))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// SaveCode turns the code of a sandbox's checkpoints into saved work, before the sandbox goes.
// It leaves out an automatic checkpoint that holds only a commit of some branch or of saved work.
func SaveCode(ctx context.Context, sandbox state.Record, archive gitsync.Archive, events event.Reporter) error {
	index, err := readIndex(sandbox, events)
	if errors.Is(err, store.ErrNewer) {
		events.Warn("the code of the checkpoints is not saved: %v", err)
		return nil
	}
	saved := 0
	for _, c := range index.Checkpoints {
		count, err := archive.SaveMoment(ctx, "checkpoint-"+c.Name, c.Code, !c.isAutomatic())
		if err != nil {
			return fmt.Errorf("save the code of checkpoint %q: %w", c.Name, err)
		}
		saved += min(count, 1)
	}
	if saved > 0 {
		events.Say("Saved the code of %s under %s", text.Count(saved, "checkpoint"), archive.Prefix())
	}
	return err
}
