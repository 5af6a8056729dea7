package scenario

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

//go:embed evidence.sh
var evidenceScript string

// MaxEvidence is the most that is read of a file, a list of files or a command's output.
const MaxEvidence = 16 << 20

// runEvidenceScript returns what evidence.sh prints in the workspace.
func runEvidenceScript(ctx context.Context, link *workspace.Link, args ...string) (string, error) {
	output := bounded.Head{Limit: MaxEvidence}
	args = append([]string{"sh", "-c", evidenceScript, "evidence"}, args...)
	err := link.Stack().Exec(ctx, names.Workspace, engine.Process{Args: args, Stdout: &output, Stderr: link.Events()})
	if err == nil && output.Overflowed() {
		err = fmt.Errorf("it is past the limit of %d MB; assert on something smaller", MaxEvidence>>20)
	}
	return output.String(), err
}

// gather reads from the workspace what expect needs. Files are read there, and
// not from a snapshot, so that ignored ones such as build output count too.
func gather(
	ctx context.Context, repo *git.Repo, link *workspace.Link, expect *Expect, baseline gitsync.Snapshot,
) (Evidence, error) {
	evidence := Evidence{Contents: map[string]string{}}
	if expect == nil {
		return evidence, nil
	}
	var starts []string
	for _, glob := range slices.Concat(expect.Paths, expect.Absent) {
		if folder, rest := doublestar.SplitPattern(glob); strings.ContainsAny(rest, `*?[{\`) {
			glob = folder
		}
		starts = append(starts, glob)
	}
	if len(starts) > 0 {
		listing, err := runEvidenceScript(ctx, link, append([]string{"list"}, starts...)...)
		if err != nil {
			return evidence, fmt.Errorf("list the sandbox's files: %w", err)
		}
		for name := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
			evidence.Files = append(evidence.Files, path.Clean(name))
		}
		slices.Sort(evidence.Files)
		evidence.Files = slices.DeleteFunc(slices.Compact(evidence.Files), func(name string) bool { return name == "." })
	}
	for _, content := range expect.Content {
		text, err := runEvidenceScript(ctx, link, "read", content.Path, fmt.Sprint(MaxEvidence+1))
		if _, unreadable := errors.AsType[*engine.ExitError](err); unreadable {
			continue
		} else if err != nil {
			return evidence, fmt.Errorf("read %s: %w", content.Path, err)
		}
		evidence.Contents[content.Path] = text
	}
	if expect.WriteScope == nil && expect.Commits == nil {
		return evidence, nil
	}
	now, err := link.SandboxSnapshot(ctx)
	if err != nil {
		return evidence, err
	}
	changes, err := repo.Changes(ctx, baseline.Work, now.Work)
	if err != nil {
		return evidence, err
	}
	for _, change := range changes {
		evidence.Changed = append(evidence.Changed, change.Path)
	}
	if now.Head != "" && baseline.Head != "" {
		evidence.Commits, err = repo.Count(ctx, string(now.Head), "^"+string(baseline.Head))
	}
	return evidence, err
}
