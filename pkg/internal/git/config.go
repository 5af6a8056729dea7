package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Config is a repository's effective configuration. Section and variable names
// are in lower case, and the last value of a key wins.
type Config map[string]string

// Bool reads key as git reads a boolean.
func (c Config) Bool(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(c[key]))
}

// Names returns, sorted, each NAME for which section.NAME.variable is set.
func (c Config) Names(section, variable string) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if rest, ok := strings.CutPrefix(key, section+"."); ok {
			if name, ok := strings.CutSuffix(rest, "."+variable); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

// OfBranch returns a variable of the branch's section.
func (c Config) OfBranch(branch, variable string) string {
	return c["branch."+branch+"."+strings.ToLower(variable)]
}

// CurrentConfig reads the configuration again. The Repo keeps the one that it was opened with.
func (r *Repo) CurrentConfig(ctx context.Context) (Config, error) {
	current := *r
	err := current.readConfig(ctx)
	return current.Config, err
}

func (r *Repo) readConfig(ctx context.Context) error {
	records, err := command(ctx, r.GitDir, []string{"GIT_DIR=" + r.GitDir}, "config", "--list", "-z").Records()
	config := Config{}
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = value
	}
	r.Config, r.env = config, config.safeEnv()
	return err
}

// variesByWorktree reports whether another worktree may see other values.
func (c Config) variesByWorktree() bool {
	return c.Bool("extensions.worktreeconfig") || len(c.Names("includeif", "path")) > 0
}

// safeEnv overrides every setting through which files in a worktree could
// select or supply a program. The LFS filter stays, as it runs only git-lfs.
func (c Config) safeEnv() []string {
	overrides := [][2]string{
		{"core.hooksPath", os.DevNull},
		{"core.fsmonitor", "false"},
		{"core.untrackedCache", "false"}, // it can miss a file
		{"core.safecrlf", "false"},
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"submodule.recurse", "false"},
		{"log.showSignature", "false"},
		{"merge.directoryRenames", "false"},
		{"merge.renormalize", "false"},
		{"reftable.lockTimeout", "10000"}, // its one lock covers every ref, and another sync may hold it
	}
	for _, name := range slices.Concat(c.Names("filter", "clean"), c.Names("filter", "smudge"), c.Names("filter", "process")) {
		if name != "lfs" {
			key := "filter." + name
			overrides = append(overrides, [2]string{key + ".clean"}, [2]string{key + ".smudge"},
				[2]string{key + ".process"}, [2]string{key + ".required", "false"})
		}
	}
	for _, name := range c.Names("merge", "driver") {
		overrides = append(overrides, [2]string{"merge." + name + ".driver", "false"})
	}

	// The user's own GIT_CONFIG_KEY_n entries stay in force; ours follow them.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := []string{"GIT_OPTIONAL_LOCKS=0", "GIT_CONFIG_PARAMETERS="}
	for _, override := range overrides {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, override[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, override[1]))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}
