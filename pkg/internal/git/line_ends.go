package git

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"
)

// WritesCRLF reports whether git checks text files out with CRLF where no attribute chooses the line end.
func (c Config) WritesCRLF() bool {
	eol := strings.ToLower(c["core.eol"])
	switch {
	case c.Bool("core.autocrlf"):
		return true
	case strings.EqualFold(c["core.autocrlf"], "input"):
		return false
	}
	return eol == "crlf" || eol != "lf" && runtime.GOOS == "windows"
}

// LFSettings returns the settings under which git checks files out with LF, and still commits what it does under c.
func (c Config) LFSettings() map[string]string {
	settings := map[string]string{"core.eol": "lf"}
	if c.Bool("core.autocrlf") {
		settings["core.autocrlf"] = "input"
	}
	return settings
}

const (
	// lfSettingsFile, in a worktree's git directory, has its LFSettings.
	lfSettingsFile = "docker-sandbox-lf.config"
	// includesFile, which the repository's config includes, includes each lfSettingsFile for its own worktree.
	// Git's config.worktree would need an extension that changes how other programs read the repository.
	includesFile  = "docker-sandbox.config"
	includePrefix = "gitdir:worktrees/"
)

// KeepLF has every git, the user's too, check out with LF in this linked worktree and in no other.
// It is for a worktree that has no files yet, under the repository's lock.
func (r *Repo) KeepLF(ctx context.Context) error {
	own, includes := filepath.Join(r.GitDir, lfSettingsFile), filepath.Join(r.CommonDir, includesFile)
	if err := r.writeLFSettings(ctx, own); err != nil {
		return err
	}
	r.dropStaleIncludes(ctx, includes)
	name := filepath.Base(r.GitDir) // git allows no character of a pattern in it
	key := "includeIf." + includePrefix + name + ".path"
	for _, args := range [][]string{
		{"config", "--file", includes, key, "worktrees/" + name + "/" + lfSettingsFile},
		{"config", "--local", "--fixed-value", "--replace-all", "include.path", includesFile, includesFile},
	} {
		if err := r.Store(ctx, args...).Run(); err != nil {
			return err
		}
	}
	return r.readConfig(ctx)
}

func (r *Repo) writeLFSettings(ctx context.Context, file string) error {
	for key, value := range r.Config.LFSettings() {
		if err := r.Store(ctx, "config", "--file", file, key, value).Run(); err != nil {
			return err
		}
	}
	return nil
}

// dropStaleIncludes only keeps the file short: git passes over an included file that is gone.
func (r *Repo) dropStaleIncludes(ctx context.Context, includes string) {
	for _, condition := range r.Config.Names("includeif", "path") {
		name, isOurs := strings.CutPrefix(condition, includePrefix)
		if isOurs && !exists(filepath.Join(r.CommonDir, "worktrees", name, lfSettingsFile)) {
			_ = r.Store(ctx, "config", "--file", includes, "--remove-section", "includeIf."+condition).Run()
		}
	}
}

func (r *Repo) keepsLF() bool { return exists(filepath.Join(r.GitDir, lfSettingsFile)) }

// lfEnv passes a worktree's LF settings on to the git commands that run in its submodules.
func (r *Repo) lfEnv() []string {
	if !r.keepsLF() {
		return nil
	}
	settings := "'core.eol=lf'"
	if r.Config["core.autocrlf"] == "input" {
		settings += " 'core.autocrlf=input'"
	}
	return []string{"GIT_CONFIG_PARAMETERS=" + settings}
}

// keepLFInSubmodules writes to the submodules' own config, since each worktree has its own clones.
func (r *Repo) keepLFInSubmodules(ctx context.Context) error {
	if !r.keepsLF() {
		return nil
	}
	modules, err := r.Submodules(ctx)
	if err != nil {
		return err
	}
	for _, module := range modules {
		if err := module.writeLFSettings(ctx, filepath.Join(module.GitDir, "config")); err != nil {
			return err
		}
	}
	return nil
}

// ConvertedToCRLF returns the files that have LF in the index and CRLF on disk, though no attribute asks for that.
func (r *Repo) ConvertedToCRLF(ctx context.Context) ([]string, error) {
	records, err := r.Git(ctx, "ls-files", "-z", "--eol").Records()
	var paths []string
	for _, record := range records {
		info, path, _ := strings.Cut(record, "\t")
		converted := strings.HasPrefix(info, "i/lf ") && strings.Contains(info, " w/crlf ")
		if converted && !strings.Contains(info, "eol=crlf") {
			paths = append(paths, path)
		}
	}
	return paths, err
}
