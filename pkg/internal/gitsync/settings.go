package gitsync

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

//go:embed lfs-filter.sh
var lfsFilterScript string

// The host's settings go to a file of their own, so that refreshing them leaves
// alone whatever was configured in the sandbox.
const settingsFile = "host.config"

func (r *round) createRepository(ctx context.Context) error {
	config := "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
	if format := r.Repo.Config["extensions.objectformat"]; format != "" {
		config = "[core]\n\trepositoryformatversion = 1\n\tbare = false\n" + configLine("extensions.objectformat", format)
	}
	return r.session.tell(ctx, config+configLine("include.path", settingsFile), "init", git.BranchRef(r.Branch), git.BranchRef(r.Base))
}

// sendSettings gives the sandbox the settings that decide who commits and which
// files count as changed. It sends no remote URL and no credentials.
func (r *round) sendSettings(ctx context.Context) error {
	if r.Worktree == nil && r.state.Settings != "" {
		return nil
	}
	host := cmp.Or(r.Worktree, r.Repo)
	files := map[string]string{
		settingsFile:      r.privateConfig(host),
		"info/exclude":    readOptional(globalFile(host, "core.excludesfile", "ignore")) + "\n" + readOptional(filepath.Join(host.CommonDir, "info", "exclude")),
		"info/attributes": readOptional(filepath.Join(host.CommonDir, "info", "attributes")),
		"host.attributes": readOptional(globalFile(host, "core.attributesfile", "attributes")),
		"lfs-filter.sh":   lfsFilterScript,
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
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, files, shallow)))
	if digest == r.state.Settings {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name] == "" && r.state.Settings == "" {
			continue
		}
		if err := r.session.tell(ctx, files[name], "put", name); err != nil {
			return err
		}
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
	r.state.Settings = digest
	return r.record()
}

func (r *round) privateConfig(host *git.Repo) string {
	settings := map[string]string{
		"core.attributesfile": r.Layout.GitDir + "/host.attributes",
		"remote.origin.url":   r.Layout.GitDir + "/origin.git",
		"remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
		// Git's error quotes this, which tells whoever pushes what to do instead.
		"remote.origin.pushurl": "/a sandbox cannot push; commit, and the host picks the work up",
	}
	copied := []string{"user.name", "user.email", "core.autocrlf", "core.eol"}
	if r.Layout.SharedWorktree {
		copied = append(copied, "core.filemode", "core.symlinks", "core.ignorecase", "core.sparsecheckout", "core.sparsecheckoutcone")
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
		section = name + ` "` + subsection + `"`
	}
	value = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], value)
}

// globalFile returns the user's file that key names, or git's default for it.
func globalFile(repo *git.Repo, key, name string) string {
	home, _ := os.UserHomeDir()
	if below, ok := strings.CutPrefix(repo.Config[key], "~/"); ok {
		return filepath.Join(home, below)
	}
	return cmp.Or(repo.Config[key], filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", name))
}

func readOptional(file string) string {
	content, _ := os.ReadFile(file)
	return string(content)
}
