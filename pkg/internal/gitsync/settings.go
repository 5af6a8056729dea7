package gitsync

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

//go:embed lfs-filter.sh
var lfsFilterScript string

// The host's settings go to a file of their own, so that refreshing them leaves
// alone whatever was configured in the sandbox.
const settingsFile = "host.config"

func (r *round) createRepository(ctx context.Context) error {
	return r.session.tell(ctx, baseConfig(r.Repo), "init", git.BranchRef(r.Branch), git.BranchRef(r.Base))
}

// baseConfig returns the config file with which a private repository for host begins.
func baseConfig(host *git.Repo) string {
	config := "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
	if format := host.Config["extensions.objectformat"]; format != "" {
		config = "[core]\n\trepositoryformatversion = 1\n\tbare = false\n" + configLine("extensions.objectformat", format)
	}
	return config + configLine("include.path", settingsFile)
}

// sendHabits is the part of the settings that may bring a warning, and so is left to the syncs that show one.
func (r *round) sendHabits(ctx context.Context) error {
	if r.Worktree == nil {
		return nil
	}
	for _, send := range []func(context.Context) error{r.sendHooks, r.sendMarks, r.sendResolutions} {
		if err := send(ctx); err != nil {
			return err
		}
	}
	return r.nameLeftOutSettings()
}

// sendSettings gives the sandbox the settings that decide who commits, which files count
// as changed, and how the user likes git to behave. It sends no remote URL and no credentials.
func (r *round) sendSettings(ctx context.Context) error {
	if r.Worktree == nil && r.state.Settings != "" {
		return nil
	}
	host := cmp.Or(r.Worktree, r.Repo)
	info := func(name string) string { return readOptional(filepath.Join(host.CommonDir, "info", name)) }
	files := map[string]string{
		"info/exclude":    readUserFile(host, globalFile(host, "core.excludesfile", "ignore")) + "\n" + info("exclude"),
		"info/attributes": info("attributes"),
		"host.attributes": readUserFile(host, globalFile(host, "core.attributesfile", "attributes")),
		"lfs-filter.sh":   lfsFilterScript,
	}
	settings := r.repositorySettings(host)
	if template := readUserFile(host, expandHome(host.Config["commit.template"])); template != "" {
		files["host.template"], settings["commit.template"] = template, r.Layout.GitDir+"/host.template"
	}
	for _, folder := range r.Layout.Volumes {
		files["info/exclude"] += "\n/" + folder + "/\n"
	}
	if r.Layout.SharedWorktree {
		files["objects/info/alternates"] = strings.Join(r.Layout.Alternates, "\n") + "\n"
		if host.Config.Bool("core.sparsecheckout") {
			files["info/sparse-checkout"] = readOptional(filepath.Join(host.GitDir, "info", "sparse-checkout"))
		}
	}
	shallow := readOptional(filepath.Join(host.CommonDir, "shallow"))
	wanted := digest(files, settings, shallow)
	if wanted == r.state.Settings {
		return nil
	}
	settings, err := r.fitToVersion(ctx, settings)
	if err != nil {
		return err
	}
	files[settingsFile] = configText(settings)
	if r.state.Settings == "" {
		maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	}
	if err := r.putFiles(ctx, files); err != nil {
		return err
	}
	// Old cut-off points stay: the sandbox does not get the history behind them.
	for _, name := range []string{"shallow", "origin.git/shallow"} {
		if shallow == "" {
			break
		}
		if err := r.session.tell(ctx, shallow, "append", name); err != nil {
			return err
		}
	}
	r.state.Settings = wanted
	return r.record()
}

func digest(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, values...)))
}

// putFiles writes files of the private git directory.
func (r *round) putFiles(ctx context.Context, files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := r.session.tell(ctx, files[name], "put", name); err != nil {
			return err
		}
	}
	return nil
}

// repositorySettings returns those of the branch's repository.
func (r *round) repositorySettings(host *git.Repo) map[string]string {
	settings := r.userSettings(host)
	maps.Copy(settings, map[string]string{
		"include.path":        hooksFile,
		"remote.origin.url":   r.Layout.GitDir + "/origin.git",
		"remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
		// Git's error quotes this, which tells whoever pushes what to do instead.
		"remote.origin.pushurl": "/a sandbox cannot push; commit, and the host picks the work up",
	})
	if r.Layout.SharedWorktree {
		for _, key := range []string{"core.sparsecheckout", "core.sparsecheckoutcone"} {
			settings[key] = host.Config[key]
		}
	}
	return settings
}

// userSettings returns those that a submodule gets too.
func (r *round) userSettings(host *git.Repo) map[string]string {
	settings, _ := preferences(host.Config)
	settings["core.attributesfile"] = r.Layout.GitDir + "/host.attributes"
	if usesRerere(host) {
		settings["rerere.enabled"] = "true"
	}
	copied := []string{"user.name", "user.email", "core.autocrlf", "core.eol"}
	if r.Layout.SharedWorktree {
		copied = append(copied, "core.filemode", "core.symlinks", "core.ignorecase")
	}
	for _, key := range copied {
		settings[key] = host.Config[key]
	}
	maps.Copy(settings, lineEndSettings(host.Config, r.Layout.SharedWorktree))
	settings["user.name"] = cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), settings["user.name"], "Docker Sandbox")
	settings["user.email"] = cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), settings["user.email"], "sandbox@localhost")
	if host.UsesLFS() {
		for _, direction := range []string{"clean", "smudge"} {
			settings["filter.lfs."+direction] = fmt.Sprintf("sh '%s/lfs-filter.sh' %s", r.Layout.GitDir, direction)
		}
		settings["filter.lfs.required"] = "true"
	}
	if IsPartial(host) {
		settings["remote.origin.promisor"] = "true"
	}
	return settings
}

// configText leaves out the settings that are empty.
func configText(settings map[string]string) string {
	var config strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if settings[key] != "" {
			config.WriteString(configLine(key, settings[key]))
		}
	}
	return config.String()
}

func configLine(key, value string) string {
	dot := strings.LastIndex(key, ".")
	section := key[:dot]
	if name, subsection, ok := strings.Cut(section, "."); ok {
		section = name + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(subsection) + `"`
	}
	value = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], value)
}

// globalFile returns the user's file that key names, or git's default for it.
func globalFile(repo *git.Repo, key, name string) string {
	folder := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config"))
	return cmp.Or(expandHome(repo.Config[key]), filepath.Join(folder, "git", name))
}

func expandHome(file string) string {
	if below, ok := strings.CutPrefix(file, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, below)
	}
	return file
}

// maxUserFile is the most that is read of a file that a setting names, in bytes.
const maxUserFile = 1 << 20

// readUserFile returns the text of a file that a setting names, or "". It follows
// no link out of a linked worktree, where a sandbox could have made one to any file of the host.
func readUserFile(host *git.Repo, name string) string {
	if name == "" {
		return ""
	}
	name, open := fspath.Absolute(host.Root, name), os.OpenFile
	if _, err := os.Lstat(name); err != nil {
		return ""
	}
	if worktree := host.LinkedWorktreeAbove(name); worktree != "" {
		root, err := os.OpenRoot(worktree)
		if err != nil {
			return ""
		}
		defer root.Close()
		name, _ = fspath.Below(worktree, name)
		open = root.OpenFile
	}
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a pipe
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, maxUserFile))
	return string(content)
}

func readOptional(file string) string {
	content, _ := os.ReadFile(file)
	return string(content)
}
