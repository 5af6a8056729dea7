package workspace

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

//go:embed inputs.sh
var inputsScript string

// DoubtError is why nobody can tell whether a hook's inputs have changed.
type DoubtError struct{ Reason string }

func (e *DoubtError) Error() string { return e.Reason }

// Ingredients returns what would go into a run of a hook with inputs now. It may fail with a *DoubtError.
func (l *Link) Ingredients(ctx context.Context, hook config.Hook) (now state.Installed, err error) {
	if now.Setting, err = l.settingDigest(ctx, hook); err != nil {
		return now, err
	}
	now.Files, err = l.inputsDigest(ctx, hook.Inputs)
	return now, err
}

// RunScript runs one of our scripts in the workspace, with the code's folder as its first argument, and returns what it prints.
// It fails with a *DoubtError if the script fails or complains.
func (l *Link) RunScript(ctx context.Context, script string, args ...string) (string, error) {
	stdout, stderr := bounded.Head{Limit: 64 << 10}, bounded.Head{Limit: 300}
	workTree := l.linker.Layout(l.Record(), l.linker.Host.Repo).WorkTree
	command := append([]string{"sh", "-c", script, "sh", workTree}, args...)
	err := l.Exec(ctx, engine.Process{Args: command, Stdout: &stdout, Stderr: &stderr})
	if exit, failed := errors.AsType[*engine.ExitError](err); failed {
		return "", &DoubtError{Reason: text.OneLine(cmp.Or(stderr.String(), exit.Error()), 300)}
	} else if err == nil && stderr.String() != "" {
		return "", &DoubtError{Reason: text.OneLine(stderr.String(), 300)}
	}
	return stdout.String(), err
}

func (l *Link) inputsDigest(ctx context.Context, inputs config.Inputs) (string, error) {
	output, err := l.RunScript(ctx, inputsScript, inputs...)
	if err != nil {
		return "", err
	}
	digests := strings.Split(strings.TrimSpace(output), "\n")
	if len(digests) != len(inputs) {
		return "", &DoubtError{Reason: "its inputs could not be read"}
	}
	if at := slices.Index(digests, "none"); at >= 0 {
		return "", &DoubtError{Reason: fmt.Sprintf("its input %q matches no file; correct that in %s", inputs[at], config.FileName)}
	}
	return names.Digest(digests...), nil
}

func (l *Link) settingDigest(ctx context.Context, hook config.Hook) (string, error) {
	containerID, err := l.Stack().Running(ctx, cmp.Or(hook.Service, names.Workspace))
	if err != nil {
		return "", err
	}
	return l.settingDigestIn(ctx, containerID, hook)
}

func (l *Link) settingDigestIn(ctx context.Context, containerID string, hook config.Hook) (string, error) {
	e, err := l.connect(ctx)
	if err != nil {
		return "", err
	}
	setting, err := e.SettingOf(ctx, containerID)
	return digestSetting(l.Record(), hook, setting), err
}

// digestSetting gives the same for two sandboxes that differ only in their names, ports and mode.
func digestSetting(sandbox state.Record, hook config.Hook, setting engine.Setting) string {
	parts := []string{hook.Run, hook.Service, strings.Join(hook.Inputs, "\n"), setting.Image, setting.User, setting.WorkDir}
	for _, target := range slices.Sorted(slices.Values(setting.VolumeTargets)) {
		if target != names.CodeDir && target != names.PrivateGitDir {
			parts = append(parts, target)
		}
	}
	// Some tools keep their result in a cache, which may have been removed since.
	parts = append(parts, slices.Sorted(slices.Values(setting.CachesMade))...)
	for _, entry := range slices.Sorted(slices.Values(setting.Environment)) {
		parts = append(parts, withoutOwnNames(sandbox, entry))
	}
	return names.Digest(parts...)
}

var number = regexp.MustCompile(`\d+`)

// withoutOwnNames takes what is particular to a sandbox out of a variable.
func withoutOwnNames(sandbox state.Record, entry string) string {
	name, value, _ := strings.Cut(entry, "=")
	if value == sandbox.Branch || name == "FEATURE_NAME" {
		return name
	}
	value = strings.ReplaceAll(value, sandbox.Project, "")
	if hostname := sandbox.Chosen().Hostname; hostname != "" {
		value = strings.ReplaceAll(value, hostname+".localhost", "localhost")
	}
	return name + "=" + number.ReplaceAllStringFunc(value, func(digits string) string {
		if slices.ContainsFunc(sandbox.Ports, func(port names.Port) bool { return strconv.Itoa(port.Published) == digits }) {
			return ""
		}
		return digits
	})
}

// NoticeStaleHook makes a postSyncIn with inputs due if code has arrived since its last run, or if its command or container
// has changed. containerID is of the hook's service, and need not be running. While an agent is at work it does nothing.
func (l *Link) NoticeStaleHook(ctx context.Context, hook config.Hook, containerID string) error {
	record := l.Record()
	if len(hook.Inputs) == 0 || record.PostSyncInDue {
		return nil
	}
	if record.Installed != nil && !gitsync.HasArrivals(l.syncDir) {
		if setting, err := l.settingDigestIn(ctx, containerID, hook); err != nil || setting == record.Installed.Setting {
			return err
		}
	}
	if busy, err := l.hasAgentAtWork(ctx); busy || err != nil {
		return err
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.PostSyncInDue = true })
}

// noticeOwnInstall comes before a sync that may undo the sandbox's own changes to the hook's inputs.
// Whoever made those has probably installed from them too.
func (l *Link) noticeOwnInstall(ctx context.Context) error {
	installed := l.Record().Installed
	if installed == nil {
		return nil
	}
	cfg, err := l.Config()
	if err != nil {
		return err
	}
	files, err := l.inputsDigest(ctx, cfg.Hooks.PostSyncIn.Inputs)
	if _, inDoubt := errors.AsType[*DoubtError](err); err != nil && !inDoubt || files == installed.Files {
		return err
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.Installed = nil })
}
